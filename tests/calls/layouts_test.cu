// Fields in any layout give what packed ones give, and nothing between their elements is touched.
#include <cuda/std/mdspan>
#include <numeric>
#include <stencilkit/reduce.cuh>

#include "support/scattered.cuh"
#include "support/spaced.cuh"

using namespace test;

namespace {

bool uses(const sk::launch_plan& plan, const std::string& engine) {
  return std::any_of(plan.launches.begin(), plan.launches.end(),
                     [&](const auto& each) { return each.engine == engine; });
}

// A third of the cases have any layouts, and in the rest both fields have the usual one.
std::array<scattering, 2> pair_of_layouts(reference::dice& dice, axis_order usual) {
  if (dice.between(0, 2) == 0) return {any_scattering(dice), any_scattering(dice)};
  return {scattering{usual}, scattering{usual}};
}

// make(scenario) gives a functor and the function that turns its input into its answer. This counts the plans that
// `engine` is in.
template <class In, class Out, class Make, class Views>
int expect_layouts(int cases, triple most, axis_order usual, const std::vector<int>& channel_counts, const char* engine,
                   const Make& make, const Views& as_field) {
  int used = 0;
  for_each_scenario(cases, most, {}, [&](scenario& each) {
    const auto [functor, answer_for] = make(each);
    const int channels =
        channel_counts.begin()[each.dice.between(0, channel_counts.end() - channel_counts.begin() - 1)];
    const volume input = each.values(0, 100, channels), answer = answer_for(input);
    if (answer.rows.values.empty()) return;
    const auto [from, to] = pair_of_layouts(each.dice, usual);
    const scattered<In> src(each.dice, input, from);
    const scattered<Out> dst(each.dice, answer.size, channels, to);
    const auto where = each.dice.between(0, 3) == 0 ? device_that_sees_sizes() : device();
    sk::apply(functor, as_field(src), as_field(dst), each.border(), where);
    CHECK(dst.differs_from(answer) == "");
    used += uses(sk::plan(functor, as_field(src), as_field(dst), each.border(), where), engine);
  });
  return used;
}

std::function<volume(const volume&)> answers(const scenario& each, const std::vector<rule>& rules,
                                             triple stride = {1, 1, 1}) {
  return [=, sides = each.sides](const volume& input) {
    return every_nth(reference::apply_in_turn(rules, {input}, sides), stride);
  };
}

auto marked(scenario& each) { return std::pair{marked_window{}, answers(each, {marked_window::model()})}; }

struct add_left {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<0>>;

  template <class Window, class Other>
  __host__ __device__ auto operator()(Window in, Other other) const {
    return in(-1, 1) + other(0);
  }
  static rule model() {
    return {{1, 1, 1, 1, 0, 0}, [](const surroundings& in) { return in(-1, 1) + in.of(1); }};
  }
};

struct place_value {
  __host__ __device__ int operator()(sk::point at) const { return static_cast<int>(at.x + 10 * at.y); }
};

using extents = cuda::std::dextents<int, 2>;

}  // namespace

TEST_CASE("a window follows the columns of a column-major image") {
  const int copied = expect_layouts<u8, int>(40, {70, 70, 1}, column_major, {1}, "copy", marked,
                                             [](const auto& all) { return all.template view<2>(); });
  CHECK(copied > 0);
  CHECK(copied < (on_gpu ? 60 : 20));
}

TEST_CASE("a flat window follows the slices of a column-major volume") {
  expect_layouts<int, int>(16, {12, 9, 40}, fortran, {1}, "", marked,
                           [](const auto& all) { return all.template view<3>(); });
}

TEST_CASE("planes of colour run as a batch, and know their channel") {
  const int copied = expect_layouts<u8, int>(30, {70, 30, 1}, planar, {3}, "copy", marked,
                                             [](const auto& all) { return all.template channels<2, 3>(); });
  CHECK(copied < (on_gpu ? 45 : 15));
}

TEST_CASE("a window goes across the channels of a batch") {
  const int across = expect_layouts<u8, int>(50, {20, 20, 3}, interleaved, {1, 3, 8, 24}, "channels", marked,
                                             [](const auto& all) { return sk::batch(all.template channels<3>()); });
  CHECK(across > 8);
}

TEST_CASE("folds with a stride and a dilation go across channels") {
  const auto make = [](scenario& each) {
    const tap_hash fold{static_cast<int>(each.dice.between(1, 12)), static_cast<int>(each.dice.between(1, 3))};
    const triple stride = any_spacing(each.dice, 5), apart = any_spacing(each.dice, 3);
    return std::pair{sk::strided(sk::dilated(fold, spacing_from(apart)), spacing_from(stride)),
                     answers(each, {fold.model(apart)}, stride)};
  };
  CHECK(expect_layouts<std::int16_t, int>(60, {150, 12, 1}, interleaved, {5, 16}, "channels", make,
                                          [](const auto& all) { return all.template channels<2>(); }) > 10);
}

TEST_CASE("long weights decimate many channels, with the bits of one channel at a time") {
  for_each_scenario(12, {500, 1, 1}, {false, false}, [](scenario& each) {
    std::vector<float> weights(static_cast<std::size_t>(each.dice.between(20, 60)));
    for (float& weight : weights) weight = 1 / static_cast<float>(each.dice.between(1, 99));
    const auto decimate = sk::strided(sk::correlate(weights, {weights.size(), 1}), each.dice.between(1, 4));
    const volume input = each.values(-30000, 30000, 8);
    const triple size{sk::output_extent(decimate, sk::extent<1>(input.size[0]), each.border()).width, 1, 1};
    const scattered<std::int16_t> src(each.dice, input, {interleaved});
    const scattered<float> dst(each.dice, size, 8, {interleaved});
    const field<float, 2> rows(triple{8, size[0], 1});
    sk::apply(decimate, src.channels<1>(), dst.channels<1>(), each.border(), device());
    sk::apply(decimate, src.channels<1>(),
              sk::strided_view(rows.view().data(), size[0], {rows.view().pitch()}).with_channels(8, 4), each.border(),
              device().with(sk::strategy::grid_stride));
    CHECK(dst.differs_from(rows.read()) == "");
  });
}

TEST_CASE("long weights across channels keep a NaN to its own windows") {
  int across = 0;
  for_each_scenario(16, {90, 60, 1}, {false, false}, [&](scenario& each) {
    const long length = each.dice.between(8, 21), rows = each.dice.between(0, 3);
    const sk::extent<2> size = rows == 0 ? sk::extent<2>(1, length) : sk::extent<2>(length, rows);
    std::vector<float> weights(static_cast<std::size_t>(size.width * size.height));
    for (float& weight : weights) weight = 1 / static_cast<float>(each.dice.between(1, 99));
    const auto filter = sk::correlate(weights, size);
    volume input = each.values(-100, 100, 4);
    input.rows.values[input.rows.values.size() / 2] = std::numeric_limits<number>::quiet_NaN();
    const field<float4, 2> packed(input), filtered(input.size);
    sk::apply(filter, packed.view(), filtered.view(), each.border(), device().with(sk::strategy::grid_stride));
    const scattered<float> src(each.dice, input, {interleaved}), dst(each.dice, input.size, 4, {interleaved});
    sk::apply(filter, src.channels<2>(), dst.channels<2>(), each.border(), device());
    CHECK(dst.differs_from(filtered.read()) == "");
    const auto last = sk::plan(filter, src.channels<2>(), dst.channels<2>(), each.border(), device()).launches.back();
    across += last.engine == std::string("channels") && last.shared_bytes > 0;
  });
  CHECK(across > 2);
}

TEST_CASE("a Gaussian goes along a recording of many channels") {
  for_each_scenario(6, {300, 1, 1}, {false, false}, [](scenario& each) {
    const auto blur = sk::gaussian({2.0, 0.0});
    const volume input = each.values(-100, 100, 4);
    const field<float4, 1> packed(input), blurred(input.size);
    sk::apply(blur, packed.view(), blurred.view(), each.border(), device().with(sk::strategy::grid_stride));
    const scattered<float> src(each.dice, input, {interleaved}), dst(each.dice, input.size, 4, {interleaved});
    sk::apply(blur, src.channels<1>(), dst.channels<1>(), each.border(), device());
    CHECK(dst.differs_from(blurred.read()) == "");
  });
}

TEST_CASE("a row sum that overflows across channels spoils only its own windows") {
  require_gpu();
  constexpr long height = 64, peak = 30;
  const auto filter = sk::separable(std::vector<float>{1e35F}, std::vector<float>(9, 1));
  image input = reference::random_image(8, height, 1, 0, 0, 1, 1);
  input.values[peak * 8] = 32767;
  const buffer<std::int16_t> src(input);
  const buffer<float> dst(8, height);
  const auto column_of = [](auto all) {
    constexpr long bytes = sizeof(*all.data());
    return sk::strided_view(all.data(), {1, height}, {8 * bytes, all.pitch()}).with_channels(8, bytes);
  };
  sk::apply(filter, column_of(src.view()), column_of(dst.view()), sk::border::replicate, device());
  const image result = dst.result();
  for (long y = 0; y < height; ++y) CHECK((result.values[y * 8] == 0) == (std::abs(y - peak) > 4));
}

TEST_CASE("a separable filter on floats has the same bits in every layout") {
  for_each_scenario(24, {50, 40, 1}, {false, false}, [](scenario& each) {
    const auto blur = sk::gaussian({0.3 * static_cast<double>(each.dice.between(0, 5)), 0.9});
    volume input = each.values(0, 100, 4);
    input.rows.values[0] = std::numeric_limits<number>::infinity();
    const field<float4, 2> packed(input), blurred(input.size);
    sk::apply(blur, packed.view(), blurred.view(), each.border(), device().with(sk::strategy::grid_stride));
    const auto [from, to] = pair_of_layouts(each.dice, interleaved);
    const scattered<float> src(each.dice, input, from), dst(each.dice, input.size, 4, to);
    sk::apply(blur, src.channels<2>(), dst.channels<2>(), each.border(), device());
    CHECK(dst.differs_from(blurred.read()) == "");
  });
}

TEST_CASE("time steps take planes, with a given field that serves every channel") {
  for_each_scenario(16, {50, 30, 1}, {false}, [](scenario& each) {
    const volume start = each.values(0, 9, 2), heat = each.values(0, 9);
    volume both = start;
    for (std::size_t i = 0; i < both.rows.values.size(); ++i) both.rows.values[i] = heat.rows.values[i / 2];
    const long steps = each.dice.between(1, 6);
    volume answer = start;
    for (long step = 0; step < steps; ++step) answer = reference::apply(add_left::model(), {answer, both}, each.sides);

    const auto [first, second] = pair_of_layouts(each.dice, planar);
    const scattered<int> a(each.dice, start, first), b(each.dice, start.size, 2, second);
    const field<int, 2> given(heat, each.where.src);
    const auto result = sk::iterate(add_left{}, steps, a.channels<2>(), b.channels<2>(), sk::given(given.view()),
                                    each.border(), device());
    CHECK((result.data() == a.view<2>().data() ? a : b).differs_from(answer) == "");
  });
}

TEST_CASE("mdspans are sources and destinations, in any order of their own") {
  require_gpu();
  const buffer<int> cells(row_of({1, 2, 3, 4, 5, 6})), out(6, 1), total(1, 1);
  const cuda::std::mdspan<const int, extents, cuda::std::layout_left> columns(cells.row().data(), 2, 3);
  const cuda::std::mdspan<int, extents> rows(out.row().data(), 2, 3);
  sk::apply(marked_window{}, columns, rows, sk::border::constant(0), device());
  CHECK(out.result().values == numbers{0, 1, 3, 8, 13, 6});

  sk::reduce(marked_window{}, columns, total.row().data(), sk::border::constant(0), device());
  CHECK(total.result().values == numbers{31});

  sk::generate(place_value{}, cuda::std::mdspan<int, extents, cuda::std::layout_left>(out.row().data(), 2, 3),
               device());
  CHECK(out.result().values == numbers{0, 10, 1, 11, 2, 12});

  // Two channels of three samples each become three samples of two channels.
  const cuda::std::mdspan<const int, extents> planes(cells.row().data(), 2, 3);
  const cuda::std::mdspan<int, extents> samples(out.row().data(), 3, 2);
  sk::adjacent_difference(sk::with_channels(planes, 0), sk::with_channels(samples, 1), sk::difference::backward,
                          device());
  CHECK(out.result().values == numbers{1, 4, 1, 1, 1, 1});
}

TEST_CASE("an array like another has its channels too") {
  int first[24], second[24];
  const auto planes = sk::strided_view(&first[0], {4, 2}, {4, 16}).with_channels(3, 32);
  const sk::strided_view<int, 2, sk::any_channels> alike(&second[0], planes);
  CHECK(alike.channels() == 3);
  CHECK(&alike({1, 1}, 2) == &second[21]);
}

TEST_CASE("one member of a struct may be filtered into another, and a stride of 0 repeats a row") {
  require_gpu();
  const buffer<int> pairs(8, 1);
  pairs.write(row_of({1, 0, 2, 0, 4, 0, 8, 0}));
  const sk::strided_view first(pairs.row().data(), {4, 1}, {8, 32}), repeated(first.data(), {2, 2}, {16, 0});
  sk::apply(marked_window{}, first, sk::strided_view<int, 2>(first.data() + 1, first), sk::border::replicate, device());
  CHECK(pairs.result().values == numbers{1, 5, 2, 10, 4, 19, 8, 21});

  const buffer<int> out(2, 2);
  sk::apply(marked_window{}, repeated, sk::strided_view(out.view()), sk::border::replicate, device());
  CHECK(out.result().values == numbers{9, 10, 11, 12});
}

TEST_CASE("strides that cannot be right are refused, and nothing is written") {
  require_gpu();
  const buffer<int> cells(flat(64, 1, 1)), out(64, 1);
  out.write(flat(64, 1, 7));
  const sk::strided_view src(cells.row().data(), {4, 4}, {4, 16});
  const auto into = [&](sk::strided_view<int, 2> dst) {
    return refusal([&] { sk::apply(marked_window{}, src, dst, sk::border::wrap, device()); });
  };
  int* const to = out.row().data();
  CHECK(into({to, {4, 4}, {4, 12}}) == "dst overlaps itself: its strides give several outputs the same bytes");
  CHECK(into({to, {4, 4}, {0, 16}}) == "dst overlaps itself: its strides give several outputs the same bytes");
  CHECK(into({to, {4, 4}, {8, 12}}) == "dst overlaps itself: its strides give several outputs the same bytes");
  CHECK(into({to, {4, 4}, {6, 32}}) == "dst has a stride of 6 bytes, but its pixel type is aligned to 4");
  CHECK(into({to, {4, 4}, {4, INT64_MIN}}) ==
        "dst is 4x4 with a stride of -9223372036854775808 bytes, more than memory holds");
  CHECK(into({src.data() + 18, {4, 4}, {-4, 16}}).rfind("src and dst share elements", 0) == 0);
  CHECK(refusal([&] {
          sk::apply(add_left{}, sk::zip(src.with_channels(3, 64), src),
                    sk::strided_view(to, {4, 4}, {4, 16}).with_channels(2, 64), sk::border::wrap, sk::on(nullptr));
        }) == "the channel count is 3 for src[0] and 2 for dst");
  CHECK(out.result().values == flat(64, 1, 7).values);
}

TEST_CASE("overlap of strided arrays agrees with a list of their bytes") {
  reference::dice dice(5);
  std::vector<std::int16_t> memory(4000);
  for (int turn = 0; turn < 3000; ++turn) {
    std::array<std::vector<int>, 2> uses;
    const auto any_array = [&](std::vector<int>& used) {
      const auto step = [&] { return 2 * dice.between(-14, 14); };
      const sk::strided_view all(&memory.begin()[dice.between(1980, 2020)],
                                 {dice.between(1, 4), dice.between(1, 3), dice.between(1, 3)},
                                 {step(), step(), step()});
      used.resize(memory.size());
      for (long i = 0; i < all.width() * all.height() * all.depth(); ++i)
        ++used.begin()[&all({i % all.width(), i / all.width() % all.height(), i / all.width() / all.height()}) -
                       memory.data()];
      return sk::detail::footprint(all);
    };
    const auto a = any_array(uses[0]), b = any_array(uses[1]);
    REQUIRE(sk::detail::overlaps_itself(a) == (*std::max_element(uses[0].begin(), uses[0].end()) > 1));
    REQUIRE(sk::detail::overlap(a, b) == (std::inner_product(uses[0].begin(), uses[0].end(), uses[1].begin(), 0) > 0));
  }
}
