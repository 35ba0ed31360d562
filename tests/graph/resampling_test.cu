#include <map>

#include "support/graphs.cuh"

namespace {

using namespace test;

template <int X, int Y, int Z = 1>
struct spread {
  using reach = sk::reach<sk::range<-1, 0>, sk::range<0, 1>, sk::range<(Z > 1 ? -1 : 0), 0>>;
  using upsample = sk::factor<X, Y, Z>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    constexpr sk::point phase = Window::phase();
    return (checked(in(-1, 0, Z > 1 ? -1 : 0)) + 2 * checked(in(0, 1)) + place_of(in) +
            int{phase.x + 5 * phase.y + 25 * phase.z}) %
           modulus;
  }
};

volume spread_of(const volume& coarse, triple factor, triple size, const reference::six_sides& sides) {
  const long front = factor[2] > 1 ? 1 : 0;
  const auto at_phase = [&](triple phase) {
    return rule{{1, 0, 0, 1, front, 0}, [=](const surroundings& in) {
                  return wrapped(in(-1, 0, -front) + 2 * in(0, 1) + in.place() +
                                 static_cast<number>(phase[0] + 5 * phase[1] + 25 * phase[2]));
                }};
  };
  std::map<triple, volume> phases;
  return reference::tabulate({}, size, 1, [&](triple at, int /*channel*/) {
    const triple phase{at[0] % factor[0], at[1] % factor[1], at[2] % factor[2]};
    if (phases.count(phase) == 0) phases[phase] = reference::apply(at_phase(phase), {coarse}, sides);
    return reference::crop(phases[phase], {at[0] / factor[0], at[1] / factor[1], at[2] / factor[2]}, {1, 1, 1})
        .rows.values[0];
  });
}

struct halve {
  using reach = sk::radius<1, 1>;
  static constexpr int stride = 2;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (checked(in(-1, 1)) + 3 * checked(in(1, -1)) + place_of(in)) % modulus;
  }
};

volume half_of(const volume& fine, const reference::six_sides& sides) {
  const volume all = reference::apply(
      {{1, 1, 1, 1}, [](const surroundings& in) { return wrapped(in(-1, 1) + 3 * in(1, -1) + in.place()); }}, {fine},
      sides);
  return reference::tabulate({}, {(all.size[0] + 1) / 2, (all.size[1] + 1) / 2, all.size[2]}, 1,
                             [&](triple at, int /*channel*/) {
                               return all.rows.values[static_cast<std::size_t>(2 * at[1] * all.size[0] + 2 * at[0])];
                             });
}

}  // namespace

TEST_CASE("a graph goes down and up again, and meets its source at any size") {
  for_each_scenario(14, {330, 60, 1}, {false, true}, [](scenario& each) {
    const volume values = each.values(0, 250);
    const auto blur = skew_twin();
    const auto meet = mix_twin() | blur;
    const volume coarse = reference::run(blur.plain, {half_of(values, each.sides)}, each.sides)[0];
    const volume expected =
        reference::run(meet.plain, {values, spread_of(coarse, {2, 2, 1}, each.size, each.sides)}, each.sides)[0];
    const auto graph = sk::fork(sk::pick<0>, halve{} | blur.functor | spread<2, 2>{}) | meet.functor;

    const triple first{each.dice.between(0, each.size[0] - 1) / 2, each.dice.between(0, each.size[1] - 1) / 2, 0};
    const triple part{each.size[0] - first[0], each.dice.between(1, each.size[1] - first[1]), 1};
    const field<u8, 2> src(values, each.where.src);
    fused_and_apart([&](const auto& where) {
      expect_field<int, 2>(reference::crop(expected, first, part), each.where.dst, [&](const auto& dst) {
        sk::apply(graph, src.view().region({first[0], first[1], part[0], part[1]}), dst, each.border(), where);
      });
    });
  });
}

TEST_CASE("dst says how far a window upsamples, by any factor along each axis") {
  for_each_scenario(6, {70, 9, 5}, {false, true}, [](scenario& each) {
    const volume values = each.values(0, 250);
    const triple size{3 * each.size[0] - each.dice.between(0, 2), 3 * each.size[1] - each.dice.between(0, 2),
                      2 * each.size[2] - each.dice.between(0, 1)};
    const field<int, 3> src(values, each.where.src);
    expect_field<u8, 3>(spread_of(values, {3, 3, 2}, size, each.sides), each.where.dst, [&](const auto& dst) {
      sk::apply(spread<3, 3, 2>{}, src.view(), dst, each.border(), device());
    });
  });
}

TEST_CASE("pyramid_up gives what OpenCV's pyrUp gives") {
  require_gpu();
  // OpenCV 5.1 gave these.
  const field<float, 2> src(volume{{3, 2, 1}, {3, 2, 1, {64, 0, 128, 0, 192, 64}}});
  const volume expected{{6, 4, 1}, {6, 4, 1, {48, 48, 56,  80,  104, 112, 48, 64, 88,  96,  96, 96,
                                              48, 88, 136, 120, 84,  72,  48, 96, 152, 128, 80, 64}}};
  for (const triple size : {expected.size, triple{5, 3, 1}})
    expect_field<float, 2>(reference::crop(expected, {}, size), {}, [&](const auto& dst) {
      sk::apply(sk::pyramid_up{}, src.view(), dst, sk::border::reflect_101, device());
    });

  CHECK(sk::output_extent(sk::pyramid_up{} | sk::pyramid_up{}, sk::extent<2>(3, 2), sk::border::replicate) ==
        sk::extent<2>(12, 8));
  const field<float, 2> too_small(triple{4, 4, 1});
  CHECK(refusal([&] {
          sk::apply(sk::pyramid_up{}, src.view(), too_small.view(), sk::border::reflect_101, device());
        }) == "dst is 4x4, but the functor on a 3x2 src gives 5x4");
}

TEST_CASE("fields whose sizes do not meet are refused, and the error names the stage") {
  require_gpu();
  const field<int, 2> fine(triple{20, 10, 1}), coarse(triple{9, 5, 1}), dst(triple{20, 10, 1});
  const auto band = sk::fork(sk::pick<0>, sk::pick<1> | spread<2, 2>{}) | sk::map(mix{});
  CHECK(refusal([&] { sk::plan(band, sk::zip(fine.view(), coarse.view()), dst.view(), sk::border::wrap, device()); }) ==
        "stage 2 (mix) gets fields that do not meet: field 1 is 18x10, but field 0 is 20x10");
}
