// Small folds on rows that are wide enough for strips, at every alignment and through every border.
#include <random>
#include <stencilkit/reduce.cuh>

#include "support/signature.cuh"

using namespace test;

namespace {

struct shape {
  int width, height, anchor_x, anchor_y;
};

// These are the sizes that have kernels of their own, and then any others.
template <class Visit>
void for_each_case(int channels, number most, const Visit& visit) {
  require_gpu();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  for (unsigned turn = 0; turn < 30; ++turn) {
    const int side = 3 + 2 * static_cast<int>(turn % 4), width = between(1, 9), height = between(1, 9);
    const shape taps = turn < 12 ? shape{side, side, side / 2, side / 2}
                                 : shape{width, height, between(0, width - 1), between(0, height - 1)};
    // One in five is wider than a warp's columns, and one is taller than a band.
    const long columns = between(300, turn % 5 == 0 ? 1100 : 340) / channels, rows = turn == 13 ? 120 : between(9, 14);
    INFO("case " << turn << ": " << taps.width << "x" << taps.height << " on " << columns << "x" << rows);
    visit(taps, reference::random_image(columns, rows, channels, 0, most, 1, turn), every_border()[turn % 10],
          every_layout[turn % 7]);
  }
}

template <class T, class Functor>
std::string engine_for(const Functor& functor) {
  const buffer<T> src(301, 20, {1, 0}), dst(301, 20);
  return sk::plan(functor, src.view(), dst.view(), sk::border::wrap, device()).launches.back().engine;
}

// Each row of the mask is a centred chord of any radius, or is empty.
template <class T>
void try_centred_chords(number low, number high) {
  require_gpu();
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  for (unsigned turn = 0; turn < 10; ++turn) {
    const int across = 3 + static_cast<int>(turn % 3), down = static_cast<int>(random() % 6);
    reference::table model = reference::ones(2 * across + 1, 2 * down + 1, across, down);
    std::vector<int> radii{static_cast<int>(random() % (across + 1))};
    while (radii.size() < 6) radii.push_back(static_cast<int>(random() % (across + 2)) - 1);
    std::vector<u8> mask;
    for (int dy = -down; dy <= down; ++dy)
      for (int dx = -across; dx <= across; ++dx) mask.push_back(std::abs(dx) <= radii[std::abs(dy)]);
    model.values.assign(mask.begin(), mask.end());

    const auto width = static_cast<long>((1200 + random() % 99) / sizeof(T) + 10);
    image input = reference::random_image(width, turn == 3 ? 50 : 12, channels_of<T>, low, high, 1, turn);
    if (turn % 2 == 1 && !std::is_integral_v<scalar_of<T>>) input = made_harsh<T>(input, harshness::gaps, turn);
    const buffer<T> src(input, every_layout[turn % 7].src);
    const sk::borders border = borders_from(every_border()[turn]);
    const auto check = [&](const auto& functor, const reference::stencil& stencil) {
      INFO("case " << turn);
      const image answer = reference::apply(stencil, input, every_border()[turn]);
      const buffer<T> dst(answer.width, answer.height, every_layout[turn % 7].dst);
      CHECK(sk::plan(functor, src.view(), dst.view(), border, device()).launches.back().engine == std::string("strip"));
      sk::apply(functor, src.view(), dst.view(), border, device());
      CHECK(reference::first_difference(dst.result(), stored_as<T>(answer)) == "");
    };
    const sk::extent<2> size(model.width, model.height);
    if constexpr (std::is_same_v<scalar_of<T>, signed char> || std::is_same_v<T, __half>)
      check(sk::dilate(mask, size), reference::gather(model, reference::greatest));
    else check(sk::erode(mask, size), reference::gather(model, reference::least));
  }
}

struct halved {
  __host__ __device__ float operator()(float value) const { return value / 2; }
};

}  // namespace

TEST_CASE("a strip gives a fold its centre, and its taps in row order") {
  for_each_case(3, 255, [](shape taps, const image& input, const reference::border& sides, layouts where) {
    const signature fold{taps.width, taps.height, taps.anchor_x, taps.anchor_y};
    compare<uchar3, int3, places::usual>(fold, {fold.model()}, input, sides, where);
  });
}

TEST_CASE("a strip stores bytes at any address") {
  const auto filter_of = [](const auto& row, const auto& column) {
    return sk::separable(row.weights, column.weights, sk::anchor{row.model.anchor_x, column.model.anchor_x});
  };
  for_each_case(1, 255, [&](shape taps, const image& input, const reference::border& sides, layouts where) {
    const random_table<float> row(taps.width, 1, 0.125, taps.anchor_x, 0),
        column(taps.height, 1, 0.25, taps.anchor_y, 0);
    compare<u8, u8, places::usual>(filter_of(row, column),
                                   {reference::correlate(reference::outer_product(row.model, column.model))}, input,
                                   sides, where);
  });
  const random_table<float> nine(9, 1, 1);
  CHECK(engine_for<u8>(filter_of(nine, nine)) == "strip");
}

TEST_CASE("a strip compares two bytes at a time, under any rectangle") {
  for_each_case(3, 255, [](shape taps, image input, const reference::border& sides, layouts where) {
    const reference::table all = reference::ones(taps.width, taps.height, taps.anchor_x, taps.anchor_y);
    const sk::anchor centre{taps.anchor_x, taps.anchor_y};
    compare<uchar3, uchar3, places::usual>(sk::erode({taps.width, taps.height}, centre),
                                           {reference::gather(all, reference::least)}, input, sides, where);
    for (number& value : input.values) value -= 128;
    compare<char3, char3, places::usual>(sk::dilate({taps.width, taps.height}, centre),
                                         {reference::gather(all, reference::greatest)}, input, sides, where);
  });
  CHECK(engine_for<uchar3>(sk::erode({2, 7})) == "strip");
}

// On a GPU, a thread also stores the head of the next one's run. These rows end just inside and outside a warp.
TEST_CASE("a strip's warps store their runs together, at every phase") {
  require_gpu();
  const auto try_type = [](auto zero, long run, number low, number high) {
    using T = decltype(zero);
    for (const long width : {32 * run - 1, 32 * run + 1, 33 * run + 1, 63 * run + 3, 64 * run + 1}) {
      INFO(width << " scalars of " << sizeof(T) << " bytes");
      compare<T, T, places::usual>(sk::erode(5), {reference::gather(reference::ones(5, 5, 2, 2), reference::least)},
                                   reference::random_image(width, 19, 1, low, high, 1, 1), every_border()[2],
                                   every_layout[1]);
    }
    CHECK(engine_for<T>(sk::erode(5)) == "strip");
  };
  try_type(u8{}, 8, 0, 255);
  try_type(short{}, 8, -30000, 30000);
}

TEST_CASE("a strip repeats the sums of floats that are suspect") {
  const random_table<float> row(5, 1, 0.5), column(5, 1, 1), dense(3, 4, 0.5);
  const auto separable = sk::separable(row.weights, column.weights);
  const auto correlate = sk::correlate(dense.weights, dense.size());
  CHECK(engine_for<float>(separable) == "strip");
  CHECK(engine_for<float>(correlate) == "strip");
  const auto product = reference::correlate(reference::outer_product(row.model, column.model));
  compare_on_harsh_data<float, float, places::usual>(separable, {product}, values::of<float>(), 0);
  // Those images are so narrow that a pair takes whole rows.
  const image wide = made_harsh<float>(reference::random_image(301, 12, 1, -16, 16, 0.25, 1), harshness::gaps, 1);
  compare<float, float, places::usual>(separable, {product}, wide, every_border()[2], every_layout[2]);
  compare_on_harsh_data<float, float, places::usual>(correlate, {reference::correlate(dense.model)},
                                                     values::of<float>(), 0);
}

TEST_CASE("a strip takes a mask of centred chords on bytes") {
  try_centred_chords<u8>(0, 255);
  try_centred_chords<char3>(-128, 127);
}

TEST_CASE("a strip takes a mask of centred chords on floats") {
  try_centred_chords<__half>(-99, 99);
  try_centred_chords<double>(-99, 99);
}

TEST_CASE("a strip feeds a map and a reduction only its real outputs") {
  require_gpu();
  const image input = reference::random_image(131, 9, 2, 0, 255, 1, 1);
  numbers sums(2);
  const image means = reference::apply(reference::mean(reference::ones(4, 2, 2, 1)), input, every_border()[2]);
  for (std::size_t i = 0; i < means.values.size(); ++i) sums[i % 2] += means.values[i] / 2;

  const buffer<uchar2> src(input, {1, 0});
  const buffer<double2> total(1, 1);
  sk::reduce(sk::box({4, 2}) | sk::map(halved{}), src.view(), total.view().data(), sk::border::reflect, device());
  CHECK(total.result().values == sums);
}
