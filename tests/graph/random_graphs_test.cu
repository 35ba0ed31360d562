// The compiler draws graphs from seeds. Each then meets random sizes, borders, layouts and regions.
#include "support/graphs.cuh"

// More seeds find more, and each takes some seconds to compile.
#ifndef STENCILKIT_FIRST_GRAPH
#define STENCILKIT_FIRST_GRAPH 0
#define STENCILKIT_GRAPHS (STENCILKIT_TEST_ON_GPU ? 8 : 4)
#endif

namespace {

using namespace test;

constexpr unsigned drawn(unsigned seed, unsigned salt) {
  const unsigned mixed = (seed + 1) * 2654435761U + salt * 40503U;
  return (mixed ^ mixed >> 15) * 2246822519U >> 8;
}

template <unsigned Seed>
auto any_stage(reference::dice& dice) {
  constexpr unsigned kind = drawn(Seed, 1) % 5;
  if constexpr (kind == 0) return separable_twin();
  else if constexpr (kind == 1) return tally_twin<false>(dice, 6, 4);
  else if constexpr (kind == 2) return tally_twin<true>(dice, dice.between(0, 7) == 0 ? 110 : 24, 20);
  else return skew_twin();
}

// Two fields give two.
template <unsigned Seed>
auto any_layer(reference::dice& dice) {
  constexpr unsigned kind = drawn(Seed, 2) % 6;
  constexpr int one = drawn(Seed, 3) % 2;
  if constexpr (kind == 0) return pick_of<one, 1 - one>() | exchange_twin();
  else if constexpr (kind == 1) return any_stage<Seed>(dice);
  else if constexpr (kind == 2) return fork_of(pick_of<one>(), mix_twin() | any_stage<Seed>(dice));
  else if constexpr (kind == 3) return fork_of(pick_of<one>() | any_stage<Seed>(dice), mix_twin());
  else if constexpr (kind == 4)
    return fork_of(exchange_twin(), pick_of<one>() | any_stage<Seed>(dice)) | pick_of<2, one>();
  else
    return fork_of(pick_of<one>() | bordered(any_stage<Seed>(dice), dice.sides(true, true, true)), pick_of<1 - one>());
}

template <unsigned Seed>
auto any_graph(reference::dice& dice) {
  const auto first = any_layer<drawn(Seed, 4)>(dice);
  const auto second = any_layer<drawn(Seed, 5)>(dice);
  return first | second | any_layer<drawn(Seed, 6)>(dice);
}

template <unsigned Seed>
void check_graph() {
  INFO("graph " << Seed);
  for_each_scenario(14, {170, 80, 1}, {}, [](scenario& each) {
    if (each.dice.between(0, 4) == 0)
      each.sides[0] = each.sides[1] = each.sides[2] = each.sides[3] = {reference::mode::wrap};
    const auto graph = any_graph<Seed>(each.dice);
    const volume bytes = each.values(0, 250), ints = each.values(0, 250);
    const field<u8, 2> a(bytes, each.where.src);
    const field<int, 2> b(ints);
    const std::vector<volume> whole = reference::run(graph.plain, {bytes, ints}, each.sides);
    const triple size = whole[0].size;
    REQUIRE(sk::output_extent(graph.functor, sk::zip(a.view(), b.view()), each.border()).width * size[1] ==
            size[0] * size[1]);

    // A region of the sources is one of the outputs too, if no border has cut those.
    triple first{}, part = size;
    sk::rect area(0, 0, each.size[0], each.size[1]);
    if (size == each.size && each.dice.between(0, 1) == 0) {
      for (const std::size_t axis : {0U, 1U}) {
        first[axis] = each.dice.between(0, size[axis] - 1);
        part[axis] = each.dice.between(1, size[axis] - first[axis]);
      }
      area = {first[0], first[1], part[0], part[1]};
    }
    const auto check = [&](const auto& where) {
      const field<int, 2> left(part, each.where.dst);
      const field<u8, 2> right(part);
      sk::apply(graph.functor, sk::zip(a.view().region(area), b.view().region(area)),
                sk::zip(left.view(), right.view()), each.border(), where);
      CHECK(left.differs_from(reference::crop(whole[0], first, part)) == "");
      CHECK(right.differs_from(reference::crop(whole[1], first, part)) == "");
    };
    if constexpr (Seed % 4 == 0) fused_and_apart(check);
    else on_device(check);
  });
}

template <unsigned... Offset>
void check_graphs(std::integer_sequence<unsigned, Offset...> /*seeds*/) {
  (check_graph<STENCILKIT_FIRST_GRAPH + Offset>(), ...);
}

}  // namespace

TEST_CASE("random graphs give what their stages give one at a time") {
  check_graphs(std::make_integer_sequence<unsigned, STENCILKIT_GRAPHS>{});
}
