// Openings, closings, hats, gradients, and elements that have heights or depth.
#include "support/elements.cuh"

using namespace test;

namespace {

constexpr triple turned{-1, -1, -1};

volume difference(volume a, const volume& b) {
  for (std::size_t i = 0; i < a.rows.values.size(); ++i) a.rows.values[i] -= b.rows.values[i];
  return a;
}

template <int Rank>
numbers values_of(const sk::detail::flat_element<Rank>& element) {
  return {element.mask.values.begin(), element.mask.values.end()};
}

}  // namespace

TEST_CASE("an opening by an even element moves nothing, unlike erode | dilate") {
  const image input = row_of({0, 9, 9, 0, 0});
  expect<u8, u8, places::usual>(sk::opening({2, 1}), input, sk::border::reflect, input);
  expect<u8, u8, places::usual>(sk::erode({2, 1}) | sk::dilate({2, 1}), input, sk::border::reflect,
                                row_of({0, 0, 9, 9, 0}));
}

TEST_CASE("an opening can ignore the outside") {
  require_gpu();
  const buffer<u8> src(thirty_sevens()), dst(6, 5);
  sk::apply(sk::opening(std::array{1, 0, 0, 0, 1, 0, 0, 0, 1}, {3, 3}), src.view(), dst.view(), sk::border::ignore,
            device());
  CHECK(dst.result().values == numbers{0,  37, 30, 10, 3,  84, 20, 13, 37, 30, 23, 3,  40, 33, 13,
                                       37, 43, 23, 16, 53, 33, 26, 6,  43, 80, 16, 53, 33, 26, 6});
}

TEST_CASE("an opening and a closing under any mask") {
  for_each_scenario(10, {60, 30, 1}, {}, [](scenario& each) {
    const random_element element(each.dice, {1, 1, 1}, {6, 6, 1}, 0, 1);
    const rule erosion = element.model(under_mask, reference::least),
               dilation = element.model(under_mask, reference::greatest, turned);
    const volume input = each.values(0, 255);
    expect_volume<u8, u8, 2>(sk::opening(element.values, element.flat()), input,
                             reference::apply_in_turn({erosion, dilation}, {input}, each.sides), each);
    expect_volume<u8, u8, 2>(sk::closing(sk::mask(element.values, element.flat())), input,
                             reference::apply_in_turn({dilation, erosion}, {input}, each.sides), each);
  });
}

TEST_CASE("the hats and the gradient of a rectangle do not wrap") {
  for_each_scenario(8, {60, 30, 1}, {false, false}, [](scenario& each) {
    const random_element box(each.dice, {1, 1, 1}, {6, 6, 1}, 1, 1);
    const rule erosion = box.model(under_mask, reference::least),
               dilation = box.model(under_mask, reference::greatest, turned);
    const volume input = each.values(0, 0xFFFFFFFF);
    const field<unsigned, 2> src(input);
    const auto after = [&](const std::vector<rule>& rules) {
      return reference::apply_in_turn(rules, {input}, each.sides);
    };
    const auto expect_from = [&](const auto& functor, const volume& answer) {
      expect_field<std::int64_t, 2>(answer, {},
                                    [&](auto dst) { sk::apply(functor, src.view(), dst, each.border(), device()); });
    };
    expect_from(sk::top_hat(box.flat()), difference(input, after({erosion, dilation})));
    expect_from(sk::black_hat(box.flat()), difference(after({dilation, erosion}), input));
    expect_from(sk::morphological_gradient(box.flat()), difference(after({dilation}), after({erosion})));
  });
}

TEST_CASE("heights are taken from the pixels, and minus infinity leaves a tap out") {
  const image input = row_of({5, 9, 7, 3, 8});
  expect<u8, u8, places::usual>(sk::erode(sk::heights(std::array{1, 2, 1}, {3, 1})), input, sk::border::reflect,
                                row_of({3, 4, 2, 1, 2}));
  expect<float, float, places::usual>(sk::dilate(sk::heights(std::array{-INFINITY, 0.5F}, {2, 1})),
                                      row_of({INFINITY, 1, 2}), sk::border::wrap, row_of({INFINITY, 1.5, 2.5}));
}

TEST_CASE("an opening of a volume by heights") {
  for_each_scenario(10, {40, 9, 7}, {}, [](scenario& each) {
    const random_element element(each.dice, {1, 1, 1}, {4, 4, 4}, -300, 300);
    const rule erosion = element.model(std::minus{}, reference::least),
               dilation = element.model(std::plus{}, reference::greatest, turned);
    const volume input = each.values(0, 255);
    expect_volume<u8, int, 3>(sk::opening(sk::heights(element.values, element.deep())), input,
                              reference::apply_in_turn({erosion, dilation}, {input}, each.sides), each);
  });
}

TEST_CASE("a volume under a mask and under a box") {
  for_each_scenario(10, {40, 9, 7}, {}, [](scenario& each) {
    const random_element element(each.dice, {1, 1, 1}, {5, 4, 4}, 0, 1), box(each.dice, {1, 1, 1}, {4, 4, 4}, 1, 1);
    const volume input = each.values(-99, 99);
    expect_volume<float, float, 3>(
        sk::dilate(element.values, element.deep()), input,
        reference::apply(element.model(under_mask, reference::greatest), {input}, each.sides), each);
    const field<float, 3> src(input);
    expect_field<float, 3>(
        reference::apply_in_turn(
            {box.model(under_mask, reference::greatest, turned), box.model(under_mask, reference::least)}, {input},
            each.sides),
        {}, [&](auto dst) { sk::apply(sk::closing(box.deep()), src.view(), dst, each.border(), device()); });
  });
}

TEST_CASE("a disk, a cross and a ball") {
  CHECK(values_of(sk::disk(0)) == numbers{1});
  CHECK(values_of(sk::disk(2)) == numbers{0, 0, 1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 0});
  CHECK(values_of(sk::cross(1)) == numbers{0, 1, 0, 1, 1, 1, 0, 1, 0});
  CHECK(sk::cross(3).mask.gain() == 13);
  CHECK(sk::cross<3>(2).mask.gain() == 13);
  CHECK(sk::ball(2).mask.gain() == 33);
  CHECK(refusal([] { return sk::ball(512); }) == "the radius of the ball is 512, but must be from 0 to 511");
  CHECK(refusal([] { return sk::heights(std::array{NAN}, {1, 1}); }) ==
        "a height is nan, but must be a number or minus infinity");
  CHECK(refusal([] { return sk::heights(std::array{-INFINITY}, {1, 1}); }) ==
        "every height is minus infinity, so the element selects no pixel");
}
