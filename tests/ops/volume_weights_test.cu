// Dense weights in three dimensions, and the derivatives of a Gaussian.
#include "support/elements.cuh"

using namespace test;

namespace {

// These are the first three derivatives, written out.
numbers bell(number sigma, long order) {
  const int radius = static_cast<int>(std::lround(4 * sigma));
  numbers weights = reference::gaussian(sigma, radius).values;
  number x = -radius;
  for (number& weight : weights) {
    const number variance = sigma * sigma, slope = x++ / variance;
    weight *= numbers{1, slope, slope * slope - 1 / variance, slope * (slope * slope - 3 / variance)}.begin()[order];
  }
  return weights;
}

}  // namespace

TEST_CASE("dense weights on a volume") {
  for_each_scenario(16, {80, 36, 6}, {}, [](scenario& each) {
    const random_element weights(each.dice, {1, 1, 1}, {5, 4, 4}, -9, 9);
    const volume input = each.values(0, 255, 2);
    expect_volume<uchar2, int2, 3>(sk::correlate(weights.values, weights.deep()), input,
                                   reference::apply(weighted(weights), {input}, each.sides), each);
  });
}

TEST_CASE("a convolution turns all three axes, with more weights than a functor carries") {
  for_each_scenario(5, {20, 8, 6}, {}, [](scenario& each) {
    const random_element weights(each.dice, {10, 10, 10}, {11, 11, 11}, -3, 3);
    const volume input = each.values(-16, 16);
    expect_volume<float, float, 3>(sk::convolve(weights.values.data(), weights.deep()), input,
                                   reference::apply(weighted(weights, {-1, -1, -1}), {input}, each.sides), each);
  });
}

TEST_CASE("dense weights take a dilation along z, and a weight of 0 keeps a NaN out") {
  for_each_scenario(6, {30, 9, 9}, {}, [](scenario& each) {
    const random_element weights(each.dice, {1, 1, 2}, {3, 3, 3}, -3, 3);
    const triple apart = any_spacing(each.dice, 2, true);
    const volume input = each.values(-16, 16);
    expect_volume<float, float, 3>(sk::dilated(sk::correlate(weights.values, weights.deep()), spacing_from(apart)),
                                   input, reference::apply(weighted(weights, apart), {input}, each.sides), each);
  });
  const field<float, 3> src(volume{{1, 1, 3}, {1, 3, 1, {1, NAN, 4}}}), dst(triple{1, 1, 1});
  sk::apply(sk::convolve(std::array{2, 0, 1}.data(), {1, 1, 3}), src.view(), dst.view(), sk::border::valid, device());
  CHECK(dst.read().rows.values == numbers{9});
}

TEST_CASE("a Gaussian's derivatives have an order for each axis") {
  for_each_scenario(8, {30, 14, 12}, {false}, [](scenario& each) {
    const triple order{each.dice.between(0, 3), each.dice.between(0, 3), each.dice.between(0, 3)};
    const volume input = each.values(0, 9);
    const field<double, 3> src(input);
    expect_field<double, 3>(
        reference::apply(reference::separable(bell(1.25, order[0]), bell(0.5, order[1]), bell(0.75, order[2])), {input},
                         each.sides),
        {},
        [&](auto dst) {
          sk::apply(sk::gaussian_derivative({1.25, 0.5, 0.75}, {order[0], order[1], order[2]}), src.view(), dst,
                    each.border(), device());
        },
        1e-12);
  });
  CHECK(refusal([] { return sk::gaussian_derivative({1, 0}, {0, 1}); }) ==
        "sigma is 0 along an axis whose order is 1, but a derivative needs more");
  CHECK(refusal([] { return sk::gaussian_derivative(1, 1); }) ==
        "the order is one number, but names no axis; give it as {x, y}");
}
