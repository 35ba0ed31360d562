// Batches of many small images, of which a block takes several whole.
#include "support/fields.cuh"

using namespace test;

namespace {

struct lopsided {
  using reach = sk::reach<sk::range<-2, 1>, sk::range<0, 3>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(1, 3) - 2 * in(-2, 0) + place_of(in);
  }
};
const rule lopsided_rule{{2, 1, 0, 3, 0, 0},
                         [](const surroundings& in) { return in(1, 3) - 2 * in(-2, 0) + in.place(); }};

struct doubled {
  const int factor = 2;  // like a lambda, it cannot be assigned
  __host__ __device__ int operator()(int value) const { return factor * value; }
};
const rule doubled_rule{{}, [](const surroundings& in) { return 2 * in(0); }};

// There are enough images for each multiprocessor to get several, and the last block gets fewer.
template <class In, class Out, class Functor>
void expect_small_images(scenario& each, const Functor& functor, const std::vector<rule>& model, bool has_nan = false) {
  each.size[2] =
      device().device.model().multiprocessors * each.dice.between(1, on_gpu ? 3 : 7) + each.dice.between(0, 3);
  volume input = each.values(0, 255, channels_of<In>);
  if (has_nan) input.rows.values[input.rows.values.size() / 2] = NAN;
  const field<In, 3> src(input, each.where.src);
  expect_field<Out, 3>(reference::apply_in_turn(model, {input}, each.sides), each.where.dst, [&](auto dst) {
    const auto plan = sk::plan(functor, sk::batch(src.view()), sk::batch(dst), each.border(), device());
    CHECK((dst.empty() || plan.launches.back().engine == std::string("small_images")));
    sk::apply(functor, sk::batch(src.view()), sk::batch(dst), each.border(), device());
  });
}

constexpr allowed no_fixed{true, false, true};

}  // namespace

TEST_CASE("a window on small images knows each one's place in the batch") {
  for_each_scenario(16, {40, 18, 1}, no_fixed,
                    [](scenario& each) { expect_small_images<uchar3, int3>(each, lopsided{}, {lopsided_rule}); });
}

TEST_CASE("a separable fold on small images may be larger than they are, and may feed a map") {
  for_each_scenario(16, {36, 18, 1}, no_fixed, [](scenario& each) {
    const auto taps = [&] { return random_table<int>(static_cast<int>(each.dice.between(1, 11)), 1, 1); };
    const auto row = taps(), column = taps();
    expect_small_images<u8, int>(each, sk::separable(row.weights, column.weights) | sk::map(doubled{}),
                                 {reference::separable(row.model.values, column.model.values, {1}), doubled_rule});
  });
}

TEST_CASE("a NaN in one small image reaches no other, nor a tap whose weight is 0") {
  const std::vector<float> weights{1, 0, 2, 0, 0, 0, 3, 0, 4};
  const rule corners{{1, 1, 1, 1, 0, 0},
                     [](const surroundings& in) { return in(-1, -1) + 2 * in(1, -1) + 3 * in(-1, 1) + 4 * in(1, 1); }};
  for_each_scenario(8, {20, 18, 1}, no_fixed, [&](scenario& each) {
    expect_small_images<float, float>(each, sk::correlate<3, 3>(weights.data()), {corners}, true);
    expect_small_images<float, float>(each, sk::correlate(weights, {3, 3}), {corners}, true);
  });
}
