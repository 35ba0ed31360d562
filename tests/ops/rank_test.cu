#include <numeric>
#include <stencilkit/reduce.cuh>

#include "support/elements.cuh"
#include "support/plans.cuh"

using namespace test;

namespace {

// Half of the windows are boxes. A third of the images keep to a few bits, and floats get NaN and infinities.
template <class T, int Rank>
void sweep_ranks(int cases, triple image, triple least, triple most, number low, number high) {
  for_each_scenario(cases, image, {}, [&](scenario& each) {
    const random_element element(each.dice, least, most, each.dice.between(0, 1), 1);
    const long rank = each.dice.between(0, element.count() - 1);
    INFO("rank " << rank << " of " << element.size[0] << "x" << element.size[1] << "x" << element.size[2]);
    volume input = each.values(each.dice.between(0, 2) == 0 ? high - 100 : low, high, channels_of<T>);
    if (!std::is_integral_v<scalar_of<T>> && each.dice.between(0, 1) == 0)
      for (number& value : input.rows.values)
        if (const long kind = each.dice.between(0, 9); kind < 5)
          value = kind < 3 ? gap : (kind == 3 ? -INFINITY : INFINITY);
    const volume answer = reference::apply(ranked(element, rank), {input}, each.sides);
    if constexpr (Rank == 3)
      expect_volume<T, T, 3>(sk::rank(sk::mask(element.values, element.deep()), rank), input, answer, each);
    else expect_volume<T, T, Rank>(sk::rank(sk::mask(element.values, element.flat()), rank), input, answer, each);
  });
}

template <class T, class Functor, class Border>
numbers results_of(const Functor& functor, const image& input, const Border& border) {
  require_gpu();
  const buffer<T> src(input), dst(input.width, input.height);
  sk::apply(functor, src.view(), dst.view(), border, device());
  return dst.result().values;
}

}  // namespace

TEST_CASE("any rank of bytes, in windows that take each kernel") {
  sweep_ranks<u8, 2>(30, {90, 70, 1}, {1, 1, 1}, {9, 9, 1}, 0, 255);
  sweep_ranks<u8, 2>(12, {50, 30, 1}, {9, 2, 1}, {32, 32, 1}, 0, 255);
  sweep_ranks<u8, 2>(6, {20, 12, 1}, {33, 32, 1}, {120, 70, 1}, 0, 255);
}

TEST_CASE("a large box of bytes takes its rank from histograms") {
  require_gpu();
  const auto sweep = [](auto pixel, int cases, triple size, number low) {
    using type = decltype(pixel);
    for_each_scenario(cases, size, {}, [&](scenario& each) {
      each.size[0] += 100, each.size[1] += 24;  // so that histograms pay
      const random_element box(each.dice, {17, 17, 1}, {26, 21, 1}, 1, 1);
      const long rank = each.dice.between(0, 2) == 0 ? each.dice.between(0, 1) * (box.count() - 1)
                                                     : each.dice.between(0, box.count() - 1);
      INFO("rank " << rank << " of " << box.size[0] << "x" << box.size[1]);
      // A search is longest between the two ends of the range.
      volume input = each.values(low, low + 255, channels_of<type>);
      if (each.dice.between(0, 2) == 0)
        for (number& value : input.rows.values) value = value < low + 128 ? low : low + 255;
      expect_volume<type, type, 2>(sk::rank(box.flat(), rank), input,
                                   reference::apply(ranked(box, rank), {input}, each.sides), each);
    });
  };
  sweep(u8{}, 6, {70, 20, 1}, 0);
  sweep(char2{}, 2, {20, 6, 1}, -128);

  const auto engine_of = [](const auto& stage) {
    return std::string(sk::plan(stage, buffer_at<u8, 2>(1, {128, 64}), buffer_at<u8, 2>(2, {128, 64}), sk::border::wrap,
                                sk::detail::executor<emulated_device>{})
                           .launches[0]
                           .engine);
  };
  CHECK(engine_of(sk::median(17)) == "histogram");
  CHECK(engine_of(sk::median(sk::disk(8))) == "rank");
}

TEST_CASE("any rank of signed pixels of three channels") {
  sweep_ranks<short3, 2>(10, {50, 30, 1}, {1, 1, 1}, {11, 11, 1}, -32768, 32767);
}
TEST_CASE("any rank of floats, past NaN") {
  sweep_ranks<float, 2>(16, {50, 30, 1}, {1, 1, 1}, {12, 7, 1}, -1000, 1000);
}
TEST_CASE("any rank of a signal of doubles") {
  sweep_ranks<double, 1>(10, {300, 1, 1}, {1, 1, 1}, {1500, 1, 1}, -0x1p50L, 0x1p50L);
}
TEST_CASE("any rank in a volume of halves") {
  sweep_ranks<__half, 3>(12, {30, 9, 7}, {1, 1, 1}, {7, 5, 5}, -1000, 1000);
}

TEST_CASE("a 7x7 median equals OpenCV's") {
  CHECK(results_of<u8>(sk::median(7), thirty_sevens(), sk::border::replicate) ==
        numbers{20, 37, 40, 47, 47, 50, 37, 40, 43, 47, 50, 53, 40, 47, 47,
                50, 53, 53, 57, 53, 53, 53, 53, 53, 60, 60, 57, 53, 53, 53});
}

TEST_CASE("a percentile is a rank, rounded down") {
  const image input = row_of({5, 1, 4, 2, 3});
  CHECK(results_of<u8>(sk::percentile({5, 1}, 0), input, sk::border::wrap) == numbers(5, 1));
  CHECK(results_of<u8>(sk::percentile({5, 1}, 39.9), input, sk::border::wrap) == numbers(5, 2));
  CHECK(results_of<u8>(sk::percentile({5, 1}, 40), input, sk::border::wrap) == numbers(5, 3));
  CHECK(results_of<u8>(sk::percentile({5, 1}, 100), input, sk::border::wrap) == numbers(5, 5));
}

TEST_CASE("a median of 3 or 5 runs as a network, and one too large for a tile reads memory") {
  require_gpu();
  const image input = reference::random_image(5, 3, 1, 0, 255, 1, 1);
  const buffer<u8> src(input), dst(5, 3);
  for (const auto& [side, is_selected] : {std::pair{3, false}, {4, true}, {5, false}, {257, false}}) {
    const auto model = reference::gather(reference::ones(side, side, side / 2, side / 2), reference::median);
    CHECK(results_of<u8>(sk::median(side), input, sk::border::wrap) ==
          reference::apply(model, input, every_border()[4]).values);
    const sk::launch_plan plan = sk::plan(sk::median(side), src.view(), dst.view(), sk::border::wrap, device());
    CHECK(is_one_pass(plan));
    CHECK((plan.launches[0].engine == std::string("rank")) == is_selected);
  }
}

TEST_CASE("a rank goes along z") {
  for_each_scenario(5, {30, 4, 9}, {}, [](scenario& each) {
    const random_element box(each.dice, {1, 1, 1}, {7, 1, 6}, 1, 1);
    const volume input = each.values(0, 255);
    expect_volume<u8, u8, 3>(sk::along_z(sk::rank({box.size[0], box.size[2]}, box.count() / 3)), input,
                             reference::apply(ranked(box, box.count() / 3), {input}, each.sides), each);
  });
}

TEST_CASE("a rank takes a stride and a dilation") {
  for_each_scenario(8, {40, 30, 1}, {true, false}, [](scenario& each) {
    const random_element element(each.dice, {1, 1, 1}, {5, 4, 1}, 0, 1);
    const triple stride = any_spacing(each.dice, 2), apart = any_spacing(each.dice, 3);
    const volume input = each.values(0, 255);
    const auto stage = sk::strided(
        sk::dilated(sk::rank(sk::mask(element.values, element.flat()), element.count() / 3), spacing_from(apart)),
        spacing_from(stride));
    expect_volume<u8, u8, 2>(
        stage, input,
        every_nth(reference::apply(ranked(element, element.count() / 3, apart), {input}, each.sides), stride), each);
  });
}

TEST_CASE("a rank skips no data, and can ignore the outside") {
  for_each_scenario(10, {50, 30, 1}, {}, [](scenario& each) {
    const bool is_large = each.dice.between(0, 3) == 0;  // enough for histograms
    if (is_large) each.size = {each.size[0] + 90, 30, 1};
    const random_element element(each.dice, is_large ? triple{17, 17, 1} : triple{1, 1, 1},
                                 is_large ? triple{20, 20, 1} : triple{8, 8, 1}, 1, 1);
    const long mark = 249 + each.dice.between(0, 2) * 3, rank = each.dice.between(0, element.count() - 1);
    const volume input = each.values(249, 255);
    volume answer = reference::apply(ranked(element, rank, {1, 1, 1}, static_cast<number>(mark)), {input}, each.sides);
    for (number& value : answer.rows.values) value = std::isnan(value) ? static_cast<number>(mark) : value;
    expect_volume<u8, u8, 2>(sk::skipping(mark, sk::rank(element.flat(), rank)), input, answer, each);
  });
  CHECK(results_of<u8>(sk::median({7, 1}), row_of({9, 1, 2, 3, 8, 7, 6, 5}), sk::border::ignore) ==
        numbers{3, 3, 7, 6, 5, 6, 6, 7});
}

TEST_CASE("a rank is a stage of a chain, of a graph and of a reduction") {
  require_gpu();
  const image input = reference::random_image(40, 20, 1, 0, 255, 1, 1);
  const auto seven = reference::gather(reference::ones(7, 7, 3, 3), reference::median);
  const auto sides = every_border()[2];
  const image once = reference::apply(seven, input, sides);
  CHECK(results_of<u8>(sk::median(7) | sk::median(7), input, sk::border::reflect) ==
        reference::apply(seven, once, sides).values);
  CHECK(results_of<u8>(sk::fork(sk::pick<0>, sk::median(7)) | sk::pick<1>, input, sk::border::reflect) == once.values);

  const buffer<u8> src(input);
  const buffer<int> total(1, 1);
  sk::reduce(sk::rank(7, 24), src.view(), total.view().data(), sk::border::reflect, device());
  CHECK(total.result().values[0] == std::accumulate(once.values.begin(), once.values.end(), number{0}));
}

TEST_CASE("a rank outside its window, an empty mask and a size of zero are refused") {
  CHECK(refusal([] { return sk::rank(3, 9); }) == "the rank is 9, but a window of 9 taps has ranks from 0 to 8");
  CHECK(refusal([] { return sk::rank(sk::disk(1), -1); }) ==
        "the rank is -1, but a window of 5 taps has ranks from 0 to 4");
  CHECK(refusal([] { return sk::percentile(3, 101); }) == "the percentile is 101, but must be from 0 to 100");
  CHECK(refusal([] { return sk::median(std::vector(4, 0), {2, 2}); }) ==
        "the mask is all zeros, so it selects no pixel");
  CHECK(refusal([] { return sk::median(0); }) == "the size of the window is 0x0, but must be at least 1x1");
  CHECK(refusal([] { return sk::median({3, 3, 0}); }) == "the size of the window is 3x3x0, but must be at least 1x1x1");
  CHECK(refusal([] { return sk::median({2000, 2000, 2000}); }) ==
        "the size of the window is 2000x2000x2000, which is more than 1073741824 taps");
}
