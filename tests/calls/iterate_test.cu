// Several steps in a pass against single steps, on seeded random sizes, borders, layouts and step counts.
#include "support/steps.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct stir_line {
  using reach = sk::reach<sk::range<-2, 1>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (in(-2) + 2 * in(1) + 3 * in(0) + place_of(in)) % prime;
  }
};
const rule line_rule{{2, 1, 0, 0, 0, 0},
                     [](const surroundings& in) { return modulo(in(-2) + 2 * in(1) + 3 * in(0) + in.place()); }};

// It leaves the range of a byte, to which each step is narrowed.
struct stir_plane {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (in(-1, -1) + 2 * in(1, 0) + 3 * in(0, 1) + in(0, 0)) % 293;
  }
};
const rule plane_rule{{1, 1, 1, 1, 0, 0}, [](const surroundings& in) {
                        return std::min<number>(std::fmod(in(-1, -1) + 2 * in(1, 0) + 3 * in(0, 1) + in(0, 0), 293),
                                                255);
                      }};

struct stir_given {
  using reach = sk::reaches<sk::radius<1, 1>, sk::reach<sk::range<0, 2>, sk::range<-1, 0>>, sk::radius<0>>;
  template <class Field, class Weights, class Sources>
  __host__ __device__ int operator()(Field in, Weights weight, Sources source) const {
    return (in(1, -1) * weight(2, -1) + in(-1, 1) + source(0, 0) + place_of(weight)) % prime;
  }
};
const rule given_rule{{1, 2, 1, 1, 0, 0}, [](const surroundings& in) {
                        return modulo(in(1, -1) * in.of(1, 2, -1) + in(-1, 1) + in.of(2) + in.place());
                      }};

struct stir_volume {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (in(-1, 1, -1) + 2 * in(1, 0, 0) + 3 * in(0, -1, 1) + place_of(in)) % prime;
  }
};
const rule volume_rule{{1, 1, 1, 1, 1, 1}, [](const surroundings& in) {
                         return modulo(in(-1, 1, -1) + 2 * in(1, 0, 0) + 3 * in(0, -1, 1) + in.place());
                       }};

struct average {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return 0.2F * (in(0, 0) + in(-1, 0) + in(1, 0) + in(0, -1) + in(0, 1));
  }
};

struct trade {
  using reach = sk::radius<1>;
  template <class A, class B>
  __host__ __device__ auto operator()(A a, B b) const {
    return sk::results(b(1), a(-1) + 1);
  }
};

struct add_step {
  using reach = sk::radius<0>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(0) + static_cast<int>(in.step());
  }
};
struct mean_and_given {
  __host__ __device__ int operator()(int own, int blurred, int more) const { return (own + blurred) / 2 + more; }
};

volume after(long steps, const rule& step, std::vector<volume> fields, const reference::six_sides& sides) {
  for (long i = 0; i < steps; ++i) fields[0] = reference::apply(step, fields, sides);
  return fields[0];
}

// Calls run(a, b) on fresh buffers.
template <class T, int Rank, class Run>
void expect_result(const scenario& each, const volume& start, const volume& answer, const Run& run,
                   number tolerance = 0) {
  const field<T, Rank> a(start, each.where.src), b(start.size, each.where.dst);
  const sk::view<T, Rank> result = run(a.view(), b.view());
  if (result.data() == b.view().data()) CHECK(b.differs_from(answer, tolerance) == "");
  else CHECK(reference::first_difference(a.read().rows, answer.rows, tolerance) == "");
}

// Gives the most steps that any pass took.
template <class T, int Rank, class Step>
int most_in_a_pass(const Step& step, const rule& model, int cases, triple most, long most_steps, number tolerance = 0) {
  int fused = 0;
  for_each_scenario(cases, most, {false}, [&](scenario& each) {
    const long steps = each.dice.between(0, most_steps);
    INFO(steps << " steps");
    const volume start = each.values(0, 250), answer = after(steps, model, {start}, each.sides);
    for_each_target<places::usual>([&](const auto& where) {
      const auto run = [&](auto a, auto b) {
        for (const sk::kernel_launch& pass : sk::plan_iterate(step, steps, a, b, each.border(), where).launches)
          if (pass.strategy == sk::strategy_kind::pipeline) fused = std::max(fused, pass.variant.steps);
        return sk::iterate(step, steps, a, b, each.border(), where);
      };
      expect_result<T, Rank>(each, start, answer, run, tolerance);
    });
  });
  return fused;
}

}  // namespace

TEST_CASE("iterate in one dimension") {
  CHECK(most_in_a_pass<int, 1>(stir_line{}, line_rule, 40, {2500, 1, 1}, 30) == 8);
}

TEST_CASE("iterate in two dimensions") {
  CHECK(most_in_a_pass<u8, 2>(stir_plane{}, plane_rule, 16, {360, 60, 1}, 26) == 12);
}

TEST_CASE("iterate in three dimensions") {
  CHECK(most_in_a_pass<int, 3>(stir_volume{}, volume_rule, 24, {80, 40, 12}, 5) == 2);
}

TEST_CASE("iterate on floats, in a field with room for blocks that meet no edge") {
  require_gpu();
  const rule mean{{1, 1, 1, 1, 0, 0},
                  [](const surroundings& in) { return 0.2F * (in(0) + in(-1) + in(1) + in(0, -1) + in(0, 1)); }};
  for (const layouts& where : {layouts{}, every_layout[2]}) {
    scenario each{reference::dice(1), {250, 130, 1}, {}, where};
    each.sides = each.dice.sides(false, true, false);
    const volume start = each.values(0, 1);
    const auto run = [&](auto a, auto b) { return sk::iterate(average{}, 17, a, b, each.border(), device()); };
    expect_result<float, 2>(each, start, after(17, mean, {start}, each.sides), run, 17 * 5 * 0x1p-24);
  }
}

TEST_CASE("iterate on packed rows of bytes, which the blocks that meet no edge shift") {
  require_gpu();
  for (const long width : {517, 518}) {
    scenario each{reference::dice(static_cast<unsigned>(width)), {width, 110, 1}, {}, {{1, 0}, {3, 0}}};
    each.sides = each.dice.sides(false, true, false);
    const volume start = each.values(0, 250);
    const auto run = [&](auto a, auto b) { return sk::iterate(stir_plane{}, 12, a, b, each.border(), device()); };
    expect_result<u8, 2>(each, start, after(12, plane_rule, {start}, each.sides), run);
  }
}

TEST_CASE("iterate with given fields") {
  for_each_scenario(10, {330, 90, 1}, {false, true, false}, [&](scenario& each) {
    each.size = {each.size[0] + 16, each.size[1] + 16, 1};
    const long steps = each.dice.between(1, 12);
    INFO(steps << " steps");
    const volume start = each.values(0, 250), weights = each.values(0, 9), sources = each.values(0, 99);
    const volume answer = after(steps, given_rule, {start, weights, sources}, each.sides);
    const field<u8, 2> weight(weights, each.where.src);
    const field<short, 2> source(sources);
    const auto expect_on = [&](const auto& where) {
      expect_result<int, 2>(each, start, answer, [&](auto a, auto b) {
        return sk::iterate(stir_given{}, steps, a, b, sk::given(weight.view(), source.view()), each.border(), where);
      });
    };
    expect_on(device().with(sk::strategy::pipeline));
    if constexpr (!on_gpu) expect_on(sk::host);
  });
}

TEST_CASE("iterate on two fields that feed each other") {
  for_each_target<places::usual>([](const auto& where) {
    const buffer<int> u(row_of({1, 2, 3, 4})), v(row_of({10, 20, 30, 40})), next_u(4, 1), next_v(4, 1);
    const auto result =
        sk::iterate(trade{}, 3, sk::zip(u.row(), v.row()), sk::zip(next_u.row(), next_v.row()), border::wrap, where);
    CHECK(std::get<0>(result.fields).data() == next_u.row().data());
    CHECK(next_u.result().values == numbers{21, 31, 41, 11});
    CHECK(next_v.result().values == numbers{6, 3, 4, 5});
  });
}

TEST_CASE("a graph as the step knows which it is, and any of its stages takes the given fields") {
  for_each_target<places::usual>([](const auto& where) {
    const buffer<int> a(flat(5, 3, 0)), b(5, 3), more(flat(5, 3, 1000));
    const auto step = sk::pick<0> | add_step{} | sk::fork(sk::pick<0>, sk::erode(3)) | sk::map(mean_and_given{});
    const auto result = sk::iterate(step, 7, a.view(), b.view(), sk::given(more.view()), border::wrap, where);
    CHECK((result.data() == a.view().data() ? a : b).read().values == flat(5, 3, 7021).values);
  });
}

TEST_CASE("iterate reuses the scratch of a step that needs some") {
  require_gpu();
  const buffer<float> a(64, 64), b(64, 64);
  const auto step = sk::gaussian(3) | sk::laplacian{};
  const auto bytes = [&](int steps) {
    return sk::plan_iterate(step, steps, a.view(), b.view(), border::wrap, device()).scratch_bytes;
  };
  CHECK(bytes(1) == 64 * 64 * 4);
  CHECK(bytes(9) == bytes(1));

  // Each pass flips these weights into scratch. They move the row one cell to the left.
  const buffer<float> weights(row_of({1, 0, 0})), start(reference::random_image(101, 1, 1, 0, 99, 1, 4)), other(101, 1);
  numbers expected = start.read().values;
  std::rotate(expected.begin(), expected.begin() + 99, expected.end());
  const buffer<u8> scratch(128, 1);
  const auto where = device().with(sk::strategy::pipeline).scratch(scratch.view().data(), 128);
  const auto result = sk::iterate(sk::convolve(weights.view()), 99, start.row(), other.row(), border::wrap, where);
  CHECK((result.data() == start.row().data() ? start : other).read().values == expected);
  CHECK(scratch.result().values.size() == 128);
}
