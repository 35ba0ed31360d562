// correlate and convolve with a size that is known only at run time.
#include <array>

#include "support/sweep.cuh"

using namespace test;
namespace border = sk::border;

namespace {

template <class Weight>
auto correlation(const random_table<Weight>& table) {
  return sk::correlate(table.weights, table.size(), table.anchor());
}

auto row_weights(const std::vector<float>& weights, std::optional<sk::anchor> centre = std::nullopt) {
  return sk::correlate(weights, {weights.size(), 1}, centre);
}

struct counting {
  __host__ __device__ auto operator()(sk::point at) const { return at.x + 1; }
};

}  // namespace

TEST_CASE("run-time correlate of an even size, anchored off centre, on bytes") {
  const random_table<float> table(6, 2, 0.125, 1, 1);
  sweep<u8, u8>(correlation(table), reference::correlate(table.model));
}

TEST_CASE("run-time correlate of every width up to three stretches") {
  const image input = reference::random_image(70, 5, 1, 0, 255, 1, 1);
  for (int width = 1; width <= 36; ++width) {
    INFO("width " << width);
    const random_table<float> table(width, 2, 1.0 / 32, width * 2 / 3, 0);
    compare<u8, u8, places::usual>(correlation(table), {reference::correlate(table.model)}, input,
                                   every_border()[width % 5], every_layout[width % 7]);
  }
}

TEST_CASE("run-time 3x3 to 7x7, which run as windows where rows are aligned") {
  require_gpu();
  for (const int size : {3, 5, 7}) {
    const random_table<float> table(size, size, 0.125);
    const buffer<u8> src(1024, 512), dst(1024, 512);
    CHECK(sk::plan(correlation(table), src.view(), dst.view(), border::wrap, device()).launches.at(0).engine ==
          std::string("unrolled"));
    sweep<u8, u8, places::usual>(correlation(table), reference::correlate(table.model));
  }
}

TEST_CASE("weights that are uploaded, and pass through shared memory in bands") {
  const image input = reference::random_image(9, 35, 1, 0, 3, 1, 2);
  // Bands of rows; the centres beyond the first band; bands within a row; two parcels.
  for (const auto& [width, height, anchor_x, anchor_y] :
       {std::array{33, 100, 2, 2}, {9, 190, 8, 189}, {300, 2, 299, 0}, {3, 2600, 1, 1300}}) {
    INFO(width << "x" << height);
    const random_table<float> table(width, height, 1.0 / 4096 * 32, anchor_x, anchor_y);
    compare<u8, u8, places::usual>(correlation(table), {reference::correlate(table.model)}, input, every_border()[3]);
  }
}

TEST_CASE("run-time convolve from a view with a pitch, on three channels of uint16") {
  require_gpu();
  const random_table<short> table(4, 3, 1, 3, 0);
  const buffer<short> weights({4, 3, 1, table.model.values}, {1, 3});
  sweep<ushort3, int3, places::usual>(sk::convolve(weights.view(), table.anchor()), reference::convolve(table.model));
}

TEST_CASE("a view of weights is read when the work runs, and needs no scratch if it is one array") {
  for_each_target<places::usual>([](const auto& where) {
    const buffer<float> src(row_of({1, 2, 3, 4})), dst(4, 1), weights(row_of({1, 10}));
    const auto functor = sk::correlate(weights.row());
    sk::generate(counting{}, weights.row(), where);
    sk::apply(functor, src.row(), dst.row(), border::constant(0), where);
    CHECK(dst.result().values == numbers{2, 5, 8, 11});
    CHECK(sk::plan(functor, src.row(), dst.row(), border::constant(0), where).scratch_bytes == 0);
  });
}

TEST_CASE("a long 1-D signal") {
  const random_table<float> table(21, 1, 0.125);
  const image input = reference::random_image(6001, 1, 1, -16, 16, 0.25, 4);
  const image answer = reference::apply(reference::correlate(table.model), input, every_border()[2]);
  for_each_target<places::usual>([&](const auto& where) {
    const buffer<float> src(input, {1}), dst(6001, 1, {3}), weights(row_of(table.model.values));
    sk::apply(sk::correlate(weights.row()), src.row(), dst.row(), border::reflect, where);
    CHECK(reference::first_difference(dst.result(), answer) == "");
  });
}

TEST_CASE("integer sums widen as the weights need") {
  for (const int weight : {(1 << 21) - 1, 1 << 21, 1 << 23, std::numeric_limits<int>::min()})
    expect<u8, std::int64_t, places::usual>(sk::correlate(std::vector<int>(4, weight), {2, 2}), flat(9, 3, 255),
                                            border::replicate, flat(9, 3, 4 * 255.0L * weight));
}

TEST_CASE("the known answers, with run-time weights") {
  const image row = row_of({1, 2, 3, 4});
  const std::vector<float> uneven{1, 10};
  expect<u8>(row_weights(uneven, sk::anchor{0}), row, border::constant(0), row_of({21, 32, 43, 4}));
  expect<u8>(row_weights(uneven), row, border::constant(0), row_of({10, 21, 32, 43}));
  expect<u8>(sk::convolve(uneven, {2, 1}), row, border::constant(0), row_of({12, 23, 34, 40}));
  expect<u8>(row_weights({-1, 3, -1}), row_of({0, 200, 0}), border::constant(0), row_of({0, 255, 0}));
  expect<u8>(row_weights({.25F, .5F, .25F}), row_of({0, 2, 0, 0, 6, 0, 0, 10, 0}), border::constant(0),
             row_of({0, 1, 0, 2, 3, 2, 2, 5, 2}));
  const auto nine_ones = row_weights(std::vector<float>(9, 1));
  expect<u8>(nine_ones, row_of({1, 2, 4}), border::reflect, row_of({24, 21, 18}));
  expect<u8>(nine_ones, row_of({1, 2, 4}), border::reflect_101, row_of({19, 20, 22}));
  // A quarter of 697, 714, 731 and 748.
  expect<u8>(sk::correlate(std::vector<float>(289, .25F), {17, 17}), {2, 2, 1, {1, 2, 3, 4}}, border::reflect,
             {2, 2, 1, {174, 178, 183, 187}});
}
