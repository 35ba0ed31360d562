// Folds of a user's, through the public API.
#include <atomic>
#include <numeric>

#include "support/signature.cuh"

using namespace test;

namespace {

// How many neighbours are nearer to the centre than 100, and the sum of their first channels.
struct similar_neighbours {
  using colour = sk::pixel<float, 3>;
  struct tally {
    colour centre;
    float count, first;
  };
  static constexpr bool whole_pixel = true;

  [[nodiscard]] static sk::extent<2> size() { return {4, 3}; }
  __host__ __device__ static tally init(colour centre) { return {centre, 0, 0}; }
  __host__ __device__ static tally step(tally so_far, colour value, sk::tap /*at*/) {
    const colour apart = sk::abs(value - so_far.centre);
    const float near = apart[0] + apart[1] + apart[2] < 100 ? 1 : 0;
    return {so_far.centre, so_far.count + near, so_far.first + near * value[0]};
  }
  __host__ __device__ static float2 finish(const tally& done) { return {done.count, done.first}; }
};

// It merges, and its step is more than a merge.
struct sum_of_squares {
  int width, height = width;

  [[nodiscard]] sk::extent<2> size() const { return {width, height}; }
  __host__ __device__ static int init(int /*centre*/) { return 0; }
  __host__ __device__ static int step(int sum, int value, sk::tap /*at*/) { return sum + value * value; }
  __host__ __device__ static int merge(int a, int b) { return a + b; }
  __host__ __device__ static int finish(int sum) { return -sum; }
};

// Its merge has an inverse, which is no subtraction.
struct parity {
  [[nodiscard]] static sk::extent<2> size() { return {40, 3}; }
  __host__ __device__ static int init(int /*centre*/) { return 0; }
  __host__ __device__ static int step(int sum, int value, sk::tap /*at*/) { return sum ^ value; }
  __host__ __device__ static int merge(int a, int b) { return a ^ b; }
  __host__ __device__ static int without(int all, int part) { return all ^ part; }
  __host__ __device__ static int finish(int sum) { return sum; }
};

// Its sum is wide, which shortens the steps of a march.
struct column_spread {
  struct moments {
    double sum, squares;
  };

  [[nodiscard]] static sk::extent<2> size() { return {1, 9}; }
  __host__ __device__ static moments init(double /*centre*/) { return {0, 0}; }
  __host__ __device__ static moments step(moments so_far, double value, sk::tap /*at*/) {
    return {so_far.sum + value, so_far.squares + value * value};
  }
  __host__ __device__ static double finish(moments all) { return 9 * all.squares - all.sum * all.sum; }
};

struct one_pixel {
  [[nodiscard]] static sk::extent<2> size() { return {1, 1}; }
  __host__ __device__ static int init(int centre) { return centre; }
  __host__ __device__ static int step(int centre, int /*value*/, sk::tap /*at*/) { return centre; }
  __host__ __device__ static int finish(int centre) { return centre; }
};

}  // namespace

TEST_CASE("a fold gets its centre, and its taps in row order") {
  const signature fold{5, 2, 3, 1};
  sweep<short, int>(fold, fold.model());
}

TEST_CASE("a fold keeps that order as a window, and across bands") {
  const image input = reference::random_image(40, 35, 1, -99, 99, 1, 1);
  for (const signature fold : {signature{3, 3, 1, 1}, {5, 5, 2, 2}, {2, 180, 1, 170}, {270, 2, 260, 1}})
    compare<short, int, places::usual>(fold, {fold.model()}, input, every_border()[4]);
}

TEST_CASE("a whole-pixel fold, with a struct for its sum and another channel count") {
  const reference::stencil model{2,
                                 1,
                                 1,
                                 1,
                                 [](const reference::neighbourhood& in) {
                                   number total = 0;
                                   for (int i = 0; i < 12; ++i) {
                                     number apart = 0;
                                     for (int c = 0; c < 3; ++c)
                                       apart +=
                                           std::fabs(in.of_channel(c, i % 4 - 2, i / 4 - 1) - in.of_channel(c, 0, 0));
                                     if (apart < 100)
                                       total += in.channel == 0 ? 1 : in.of_channel(0, i % 4 - 2, i / 4 - 1);
                                   }
                                   return total;
                                 },
                                 2};
  sweep<uchar3, ushort2, places::usual>(similar_neighbours{}, model, {0, 120});
}

TEST_CASE("a fold that merges") {
  const image input = reference::random_image(6, 5, 1, -9, 9, 1, 2);
  for (const int side : {2, 3, 17, 200}) {
    const auto model = reference::gather(reference::ones(side, side, side / 2, side / 2), [](const numbers& values) {
      return -std::inner_product(values.begin(), values.end(), values.begin(), number{0});
    });
    compare<short, int, places::usual>(sum_of_squares{side}, {model}, input, every_border()[7]);
  }
}

TEST_CASE("a fold that merges, and is many tiles wide") {
  require_gpu();
  constexpr long length = 9000, rows = 2;
  const image input = reference::random_image(length, rows, 1, -30, 30, 1, 7);
  const buffer<short> src(input, {1, 0});
  for (const int width : {14336, 17001, 500'001}) {
    INFO(width << " taps");
    // The border wraps, so each sum differs from the one before by two squares.
    image answer = flat(length, rows, 0);
    for (long y = 0; y < rows; ++y) {
      const auto square = [&](long x) { return std::pow(input.values[y * length + (x + width * length) % length], 2); };
      number sum = 0;
      for (long tap = 0; tap < width; ++tap) sum += square(tap - width / 2);
      for (long x = 0; x < length; ++x) {
        answer.values[y * length + x] = -sum;
        sum += square(x + width - width / 2) - square(x - width / 2);
      }
    }
    const sum_of_squares fold{width, 1};
    const buffer<int> dst(length, rows);
    sk::apply(fold, src.view(), dst.view(), sk::border::wrap, device());
    CHECK(reference::first_difference(dst.result(), answer) == "");
    const auto launches = sk::plan(fold, src.view(), dst.view(), sk::border::wrap, device()).launches;
    CHECK(std::any_of(launches.begin(), launches.end(), [](const auto& launch) {
      return std::string(launch.reason).find("many tiles wide") != std::string::npos;
    }));
  }
}

TEST_CASE("a fold with an inverse gets running sums") {
  require_gpu();
  const auto model = reference::gather(reference::ones(40, 3, 20, 1), [](const numbers& values) {
    return std::accumulate(values.begin(), values.end(), 0,
                           [](int sum, number value) { return sum ^ static_cast<int>(value); });
  });
  const image input = reference::random_image(60, 9, 1, -99, 99, 1, 6);
  const buffer<short> src(input);
  const buffer<int> dst(60, 9);
  const auto tiled = device().with(sk::strategy::tile);
  sk::apply(parity{}, src.view(), dst.view(), sk::border::reflect, tiled);
  CHECK(reference::first_difference(dst.result(), reference::apply(model, input, every_border()[2])) == "");
  CHECK(sk::plan(parity{}, src.view(), dst.view(), sk::border::reflect, tiled).launches.back().reason ==
        std::string("the fold has an inverse, so running sums cost the same at any size"));
}

TEST_CASE("two folds as one separable stage") {
  const signature row{3, 1, 2, 0}, column{1, 4, 0, 1};
  const reference::stencil model{
      2, 0, 1, 2, [&](const reference::neighbourhood& in) {
        return column.by_hand([&](int /*dx*/, int dy) {
          return row.by_hand([&](int dx, int /*dy*/) { return static_cast<int>(in(dx, dy)); });
        });
      }};
  compare<short, int, places::usual>(sk::separable(row, column), {model},
                                     reference::random_image(40, 35, 1, -99, 99, 1, 3), every_border()[7]);
  CHECK(refusal([&] { sk::separable(column, column); }) == "the row fold is 4 high, but must be 1");
}

TEST_CASE("a column fold with a wide sum, on bytes with an odd pitch") {
  const auto model = reference::gather(reference::ones(1, 9, 0, 4), [](const numbers& values) {
    const number sum = std::accumulate(values.begin(), values.end(), number{0});
    return 9 * std::inner_product(values.begin(), values.end(), values.begin(), number{0}) - sum * sum;
  });
  const image input = reference::random_image(151, 50, 1, 0, 255, 1, 5),
              answer = reference::apply(model, input, every_border()[2]);
  require_gpu();
  const buffer<u8> src(input, {0, 0});
  const buffer<int> dst(151, 50);
  sk::apply(sk::separable(one_pixel{}, column_spread{}), src.view(), dst.view(), sk::border::reflect,
            device().with(sk::strategy::tile));
  CHECK(reference::first_difference(dst.result(), answer) == "");
}

TEST_CASE("a fold's tile fits every card, however short the image") {
  require_gpu();
  for (const long height : {1, 2, 3, 8, 17}) {
    const buffer<short> src(5000, height);
    const buffer<int> dst(5000, height);
    CHECK(sk::plan(signature{9, 9, 4, 4}, src.view(), dst.view(), sk::border::wrap, device())
              .launches.at(0)
              .shared_bytes <= 48L * 1024);
  }
}

TEST_CASE("a fold on a grid of the caller's") {
  require_gpu();
  const signature fold{5, 2, 3, 1};
  const image input = reference::random_image(131, 67, 1, -99, 99, 1, 4);
  const image answer = reference::apply(fold.model(), input, every_border()[2]);
  const auto check_on = [&](const auto& where) {
    const buffer<short> src(input);
    const buffer<int> dst(131, 67);
    sk::apply(fold, src.view(), dst.view(), sk::border::reflect, where);
    CHECK(reference::first_difference(dst.result(), answer) == "");
  };
  check_on(device().with(sk::grid{3, 37}));
  check_on(device().with(sk::strategy::tile).with(sk::grid{2, 128}));
}

namespace {

// Its sum needs more alignment than the library gives to its buffers.
struct aligned_total {
  struct alignas(64) lanes {
    double of[8];
  };
  __host__ __device__ static sk::extent<2> size() { return {9, 9}; }
  __host__ __device__ static lanes init(float /*centre*/) { return {}; }
  __host__ __device__ static lanes step(lanes sum, float value, sk::tap at) {
    sum.of[at.index % 8] += value;
    return sum;
  }
  __host__ __device__ static float finish(const lanes& sum) {
    double total = 0;
    for (const double lane : sum.of) total += lane;
    return static_cast<float>(total);
  }
};

// It counts its steps and merges.
struct counted_total {
  sk::extent<2> window;
  std::atomic<long>* calls;

  [[nodiscard]] sk::extent<2> size() const { return window; }
  __host__ __device__ static int init(int /*centre*/) { return 0; }
  [[nodiscard]] __host__ __device__ int step(int sum, int value, sk::tap /*at*/) const { return merge(sum, value); }
  [[nodiscard]] __host__ __device__ int merge(int a, int b) const {
#ifndef __CUDA_ARCH__
    ++*calls;
#endif
    return a + b;
  }
  __host__ __device__ static int finish(int sum) { return sum; }
};

}  // namespace

TEST_CASE("on the CPU, the work of a fold that merges grows with the side of its window, and only past the image") {
  for (const auto& [side, window] : {std::pair{200, 15}, {200, 60}, {200, 199}, {16, 3001}}) {
    const std::vector<int> src(std::size_t{1} * side * side, 2);
    std::vector<int> dst(src.size());
    std::atomic<long> calls = 0;
    sk::apply(counted_total{{window, window}, &calls}, sk::view<const int, 2>(src.data(), {side, side}),
              sk::view<int, 2>(dst.data(), {side, side}), sk::border::reflect, sk::host);
    CHECK(dst == std::vector<int>(src.size(), 2 * window * window));
    CHECK(calls <= 8L * (side + 2) * (side + window));
  }
}

TEST_CASE("a fold whose sum has a large alignment runs on the CPU") {
  const std::vector<float> src(70L * 33, 2);
  std::vector<float> dst(src.size());
  sk::apply(aligned_total{}, sk::view<const float, 2>(src.data(), {70, 33}), sk::view<float, 2>(dst.data(), {70, 33}),
            sk::border::reflect, sk::host);
  CHECK(dst == std::vector<float>(src.size(), 162));
}
