// Fused chains against their stages, one after another, on seeded random sizes, borders and layouts.
#include <sstream>

#include "support/fields.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct lopsided {
  using reach = sk::reach<sk::range<0, 2>, sk::range<-2, 1>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return 3 * in(2, 1) - in(0, -2) + in(1, -1) + place_of(in);
  }
};
const rule lopsided_rule{{0, 2, 2, 1, 0, 0},
                         [](const surroundings& in) { return 3 * in(2, 1) - in(0, -2) + in(1, -1) + in.place(); }};

struct diagonal {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(-1, -1) - 2 * in(1, 1) + in(0, 0) - place_of(in);
  }
};
const rule diagonal_rule{{1, 1, 1, 1, 0, 0},
                         [](const surroundings& in) { return in(-1, -1) - 2 * in(1, 1) + in(0, 0) - in.place(); }};

struct oblique {
  using reach = sk::reach<sk::range<-1, 1>, sk::range<-1, 0>, sk::range<-1, 2>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(-1, -1, -1) + 2 * in(1, 0, 2) - in(0, -1, 0) + place_of(in);
  }
};
const rule oblique_rule{{1, 1, 1, 0, 1, 2}, [](const surroundings& in) {
                          return in(-1, -1, -1) + 2 * in(1, 0, 2) - in(0, -1, 0) + in.place();
                        }};

struct triple_less_one {
  __host__ __device__ int operator()(int value) const { return 3 * value - 1; }
};
const rule triple_rule{{}, [](const surroundings& in) { return 3 * in(0) - 1; }};
const rule to_bytes{{}, [](const surroundings& in) { return std::clamp<number>(in(0), 0, 255); }};

struct above {
  float level;
  __host__ __device__ bool operator()(float value) const { return value > level; }
};

struct is_rising {
  using reach = sk::radius<1>;
  template <class Window>
  __host__ __device__ bool operator()(Window in) const {
    return in(1) > in(-1);
  }
};

template <int Radius>
struct column_sum {
  using reach = sk::radius<0, Radius>;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return in(0, -Radius) + in(0, Radius);
  }
};

// The planner's choice and the host, and how often that choice was one pass.
template <class In, class Out, int Rank, class Chain>
int count_fused(const Chain& chain, const std::vector<rule>& model, int cases, triple most, allowed kinds = {}) {
  int fused = 0;
  for_each_scenario(cases, most, kinds, [&](scenario& each) {
    const volume input = each.values(0, 255, channels_of<In>);
    const volume answer = reference::apply_in_turn(model, {input}, each.sides);
    const field<In, Rank> src(input, each.where.src);
    for_each_target<places::usual>([&](const auto& where) {
      expect_field<Out, Rank>(answer, each.where.dst, [&](auto dst) {
        sk::apply(chain, src.view(), dst, each.border(), where);
        fused += !dst.empty() && sk::plan(chain, src.view(), dst, each.border(), where).launches[0].strategy ==
                                     sk::strategy_kind::pipeline;
      });
    });
  });
  return fused;
}

}  // namespace

TEST_CASE("a pipeline of windows and maps on an image") {
  CHECK(count_fused<u8, int, 2>(lopsided{} | sk::as<u8> | diagonal{} | sk::map(triple_less_one{}),
                                {lopsided_rule, to_bytes, diagonal_rule, triple_rule}, 60, {420, 70, 1}) > 15);
}

TEST_CASE("a pipeline on packed rows of bytes, whichever of a thread's cells is their last") {
  require_gpu();
  for (long width = 761; width < 769; ++width) {
    scenario each{reference::dice(static_cast<unsigned>(width)), {width, 50, 1}, {}, {{1, 0}, {2, 0}}};
    each.sides = each.dice.sides(true, true, false);
    INFO(reference::text_of(each.size, each.sides));
    const volume input = each.values(0, 255);
    const field<u8, 2> src(input, each.where.src);
    expect_field<u8, 2>(reference::apply_in_turn({diagonal_rule, diagonal_rule}, {input}, each.sides), each.where.dst,
                        [&](auto dst) {
                          const auto chain = diagonal{} | diagonal{};
                          CHECK(is_one_pass(sk::plan(chain, src.view(), dst, each.border(), device())));
                          sk::apply(chain, src.view(), dst, each.border(), device());
                        });
  }
}

TEST_CASE("a light pipeline on packed rows of three channels, which leave through shared memory") {
  require_gpu();
  for (long width = 397; width < 401; ++width) {
    scenario each{reference::dice(static_cast<unsigned>(width)), {width, 50, 1}, {}, {{1, 0}, {2, 0}}};
    each.sides = each.dice.sides(true, true, false);
    INFO(reference::text_of(each.size, each.sides));
    const volume input = each.values(0, 255, 3);
    const field<uchar3, 2> src(input, each.where.src);
    const auto chain = diagonal{} | diagonal{};
    for_each_target<places::usual>([&](const auto& where) {
      expect_field<uchar3, 2>(reference::apply_in_turn({diagonal_rule, diagonal_rule}, {input}, each.sides),
                              each.where.dst,
                              [&](auto dst) { sk::apply(chain, src.view(), dst, each.border(), where); });
      expect_field<int3, 2>(reference::apply_in_turn({diagonal_rule, diagonal_rule}, {input}, each.sides),
                            each.where.dst, [&](auto dst) { sk::apply(chain, src.view(), dst, each.border(), where); });
      expect_field<short3, 2>(
          reference::apply_in_turn({diagonal_rule, diagonal_rule, triple_rule}, {input}, each.sides), each.where.dst,
          [&](auto dst) { sk::apply(chain | sk::map(triple_less_one{}), src.view(), dst, each.border(), where); });
    });
  }
}

TEST_CASE("a pipeline that memory limits marches in short bands") {
  require_gpu();
  auto where = device();
  where.device.multiprocessors = 1;
  constexpr long strips = 9;
  for (long width = 1000; width < 1004; ++width) {
    const long height = width - 920;
    scenario each{reference::dice(static_cast<unsigned>(width)), {width, height, 1}, {}, {}};
    each.sides = each.dice.sides(true, true, false);
    INFO(reference::text_of(each.size, each.sides));
    const volume input = each.values(0, 255);
    const field<int, 2> src(input, each.where.src);
    expect_field<int, 2>(
        reference::apply_in_turn({diagonal_rule, diagonal_rule}, {input}, each.sides), each.where.dst, [&](auto dst) {
          const auto chain = diagonal{} | diagonal{};
          CHECK(sk::plan(chain, src.view(), dst, each.border(), where).launches.at(0).blocks >= strips * height / 10);
          sk::apply(chain, src.view(), dst, each.border(), where);
        });
  }
}

TEST_CASE("a pipeline in a volume") {
  CHECK(count_fused<u8, int, 3>(oblique{} | diagonal{}, {oblique_rule, diagonal_rule}, 40, {80, 45, 14}) > 7);
}

TEST_CASE("a pipeline of folds whose size is known at run time, on colour and in one dimension") {
  const auto forced = device().with(sk::strategy::pipeline);
  for_each_scenario(on_gpu ? 30 : 12, {300, 50, 1}, {true, false, false}, [&](scenario& each) {
    const auto taps = [&](long most) { return random_table<int>(static_cast<int>(each.dice.between(1, most)), 1, 1); };
    const auto row = taps(9), column = taps(8), second = taps(5);
    each.size = {each.size[0] + 12, each.size[1] + 12, 1};
    const volume input = each.values(0, 255, 2);
    const field<uchar2, 2> src(input, each.where.src);
    const std::vector model{reference::separable(row.model.values, column.model.values, {1}),
                            rule{{}, [](const surroundings& in) { return std::clamp<number>(in(0), -32768, 32767); }},
                            reference::separable({1}, second.model.values, {1})};
    expect_field<int2, 2>(reference::apply_in_turn(model, {input}, each.sides), each.where.dst, [&](auto dst) {
      const auto chain = sk::separable(row.weights, column.weights) | sk::as<short> |
                         sk::correlate(second.weights, {1, second.weights.size()});
      sk::apply(chain, src.view(), dst, each.border(), forced);
    });
  });
  for_each_scenario(20, {900, 1, 1}, {true, true, false}, [&](scenario& each) {
    each.size[0] += 16;
    const volume input = each.values(-99, 99);
    const field<double, 1> src(input, each.where.src);
    const rule sum = reference::separable({1, 2, 4}, {1}, {1});
    expect_field<double, 1>(reference::apply_in_turn({sum, sum}, {input}, each.sides), each.where.dst, [&](auto dst) {
      const auto stage = sk::correlate(std::vector{1., 2., 4.}, {3, 1});
      sk::apply(stage | sk::as<double> | stage, src.view(), dst, each.border(), forced);
    });
  });
}

TEST_CASE("a pipeline fuses squares of 3 and 5 whose size is known at run time") {
  const auto square = [](long side, number (*of)(numbers&)) {
    const long radius = side / 2, after = side - 1 - radius;
    return rule{{radius, after, radius, after, 0, 0}, [=](const surroundings& in) {
                  numbers values;
                  for (long i = 0; i < side * side; ++i) values.push_back(in(i % side - radius, i / side - radius));
                  return of(values);
                }};
  };
  for (const int side : {3, 5, 4}) {
    const int fused =
        count_fused<u8, int, 2>(sk::erode(side) | diagonal{} | sk::dilate(side),
                                {square(side, reference::least), diagonal_rule, square(side, reference::greatest)},
                                side == 4 ? 3 : 16, {330, 44, 1}, {true, false, false});
    CHECK((side == 4 ? fused == 0 : fused > 4));
  }
}

TEST_CASE("a fused box gives the bits of a call of its own, on negative integers") {
  require_gpu();
  const buffer<u8> src(reference::random_image(301, 40, 1, 0, 255, 1, 6), {1, 0});
  const buffer<int> slopes(301, 40);
  const buffer<float> means(301, 40);
  for (const sk::borders& sides : {sk::borders(border::reflect), {border::constant(9)}}) {
    sk::apply(sk::sobel_x{}, src.view(), slopes.view(), sides, device().with(sk::strategy::grid_stride));
    sk::apply(sk::box(3), slopes.view(), means.view(), sides, device().with(sk::strategy::grid_stride));
    expect_field<float, 2>({{301, 40, 1}, means.read()}, {}, [&](auto dst) {
      const auto chain = sk::sobel_x{} | sk::box(3);
      const auto forced = device().with(sk::strategy::pipeline);
      CHECK(is_one_pass(sk::plan(chain, src.view(), dst, sides, forced)));
      sk::apply(chain, src.view(), dst, sides, forced);
    });
  }
}

TEST_CASE("Gaussian, Sobel and threshold give the bits of separate calls, on a region too") {
  require_gpu();
  const auto blur = sk::gaussian<5>(1.1);
  const buffer<u8> src(reference::random_image(800, 90, 1, 0, 255, 1, 5));
  const buffer<float> blurred(800, 90), slopes(800, 90);
  for (const sk::borders& sides : {sk::borders(border::reflect_101), {border::constant(200)}, {border::fixed}}) {
    sk::apply(blur, src.view(), blurred.view(), sides, device());
    sk::apply(sk::sobel{}, blurred.view(), slopes.view(), sides, device());
    volume answer{{800, 90, 1}, slopes.read()};
    for (number& value : answer.rows.values) value = value > 150 ? 1 : 0;
    const auto edges = blur | sk::sobel{} | sk::map(above{150});
    expect_field<u8, 2>(answer, {}, [&](auto dst) { sk::apply(edges, src.view(), dst, sides, device()); });
    expect_field<u8, 2>(reference::crop(answer, {8, 3, 0}, {790, 80, 1}), {},
                        [&](auto dst) { sk::apply(edges, src.view().region({8, 3, 790, 80}), dst, sides, device()); });
  }
}

TEST_CASE("a pipeline's borders lose nothing to a narrow result, or to a row of one tap") {
  require_gpu();
  const auto forced = device().with(sk::strategy::pipeline);
  const buffer<float> row(row_of({300.25, 1, 2, 0, -7.5})), flags(5, 1);
  sk::apply(is_rising{}, row.row(), flags.row(), border::fixed, forced);
  CHECK(flags.result().values == numbers{300.25, 0, 0, 0, -7.5});

  const buffer<float> column(image{1, 3, 1, {1, 2, 4}}), sums(1, 3);
  sk::apply(sk::separable(column_sum<0>{}, column_sum<1>{}), column.view(), sums.view(), border::constant(5), forced);
  CHECK(sums.result().values == numbers{14, 10, 14});
}

TEST_CASE("the plan says why a chain is split") {
  require_gpu();
  const buffer<u8> src(300, 200), dst(300, 200);
  const auto plan_for = [&](const auto& chain, const sk::borders& sides = {}) {
    return sk::plan(chain, src.view(), dst.view(), sides, device());
  };
  CHECK(is_one_pass(plan_for(sk::gaussian<5>(1.1) | sk::sobel{} | sk::map(above{1}))));
  CHECK(is_one_pass(plan_for(sk::gaussian(6) | sk::map(above{1}) | sk::as<u8>)));

  const sk::launch_plan wide = plan_for(sk::gaussian(6) | sk::as<u8> | sk::sobel{} | sk::laplacian{});
  REQUIRE(wide.launches.size() == 2);
  CHECK(wide.launches[1].strategy == sk::strategy_kind::pipeline);
  CHECK(wide.scratch_bytes == 384 * 200);
  std::ostringstream text;
  text << wide;
  CHECK(text.str().find("; not fused: fusing would be slower") != std::string::npos);

  // Only addresses matter to a plan.
  const auto ragged = [&](long gibibytes) { return sk::view(src.view().data() + (gibibytes << 30), {8191, 8191}); };
  CHECK(is_one_pass(sk::plan(sk::sobel{} | sk::laplacian{}, ragged(0), ragged(1), border::wrap,
                             sk::detail::executor<emulated_device>{})));
  const auto odd = [&](long gibibytes, long height) {
    return sk::view(src.view().data() + (gibibytes << 30), {127, height});
  };
  const sk::detail::executor<emulated_device> large_card{{227L * 1024, 132, 1}, {}};
  for (const long height : {127, 8191})
    CHECK(is_one_pass(sk::plan(sk::sobel{} | sk::laplacian{}, odd(0, height), odd(1, height), border::wrap,
                               large_card)) == (height > 127));

  const sk::borders one_way = sk::borders{}.x(border::wrap, border::replicate);
  CHECK(plan_for(diagonal{} | diagonal{}, one_way).launches.size() == 2);
  CHECK(refusal([&] {
          sk::plan(diagonal{} | diagonal{}, src.view(), dst.view(), one_way, device().with(sk::strategy::pipeline));
        }) == "strategy::pipeline cannot serve: wrap on one side alone needs the far edge of each stage's image");
}
