#include "support/sweep.cuh"

using namespace test;

namespace {

template <class In, class Out, class Weight, int Width, int Height>
void sweep_correlate(number step) {
  const random_table<Weight> table(Width, Height, step);
  sweep<In, Out>(sk::correlate<Width, Height>(table.weights.data()), reference::correlate(table.model));
}

}  // namespace

TEST_CASE("correlate 3x3 on floats") { sweep_correlate<float, float, float, 3, 3>(0.125); }
TEST_CASE("correlate 7x7 on floats, whose patches keep clear of the edges") {
  sweep_correlate<float, float, float, 7, 7>(0.125);
}
TEST_CASE("correlate 5x3 from bytes to bytes, with float weights") { sweep_correlate<u8, u8, float, 5, 3>(0.125); }
TEST_CASE("correlate 2x2 on four channels of doubles") {
  sweep_correlate<sk::pixel<double, 4>, sk::pixel<double, 4>, double, 2, 2>(0.125);
}
TEST_CASE("correlate 1x3 from two channels of int8 to int16") { sweep_correlate<char2, short2, std::int8_t, 1, 3>(1); }
TEST_CASE("correlate 3x1 on uint64, with int weights") { sweep_correlate<std::uint64_t, std::int64_t, int, 3, 1>(1); }

TEST_CASE("convolve 4x2 with an anchor, on bfloat16") {
  const random_table<float> table(4, 2, 0.125, 3, 0);
  sweep<__nv_bfloat16, __nv_bfloat16>(sk::convolve<4, 2>(table.weights.data(), sk::anchor_at<3, 0>),
                                      reference::convolve(table.model));
}

TEST_CASE("float sums keep the documented bound, and agree bit for bit everywhere") {
  const random_table<float> table(3, 3, 0.1F);
  const image input = stored_as<float>(reference::random_image(131, 19, 1, -1, 1, 1e-7L, 1));
  const reference::table& model = table.model;
  const image exact = reference::apply(reference::correlate(model), input, every_border()[1]);
  number weight_sum = 0;
  for (const number weight : model.values) weight_sum += std::fabs(weight);

  image first;
  for (const layouts where : every_layout)
    apply_everywhere<float, float>(sk::correlate<3, 3>(table.weights.data()), input, 131, 19, sk::border::replicate,
                                   where, [&](const image& found) {
                                     if (first.values.empty()) first = found;
                                     CHECK(reference::first_difference(found, exact, 9 * 0x1p-24L * weight_sum) == "");
                                     CHECK(reference::first_difference(found, first) == "");
                                   });
}

TEST_CASE("a NaN spreads no further than the window") {
  image input = flat(64, 12, 1);
  input.values[5 * 64 + 31] = std::numeric_limits<number>::quiet_NaN();
  const auto sum = sk::correlate({{1.F, 1.F, 1.F}, {1.F, 1.F, 1.F}, {1.F, 1.F, 1.F}});
  apply_everywhere<float, float>(sum, input, 64, 12, sk::border::replicate, {}, [](const image& found) {
    CHECK(std::count(found.values.begin(), found.values.end(), 9) == 64 * 12 - 9);
    CHECK(std::isnan(found.values[4 * 64 + 30]));
  });
}
