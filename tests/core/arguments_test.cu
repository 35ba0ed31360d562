// Which values reach a user's functor, and how they are converted to its parameters.
#include <stencilkit/match.cuh>

#include "support/fields.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct is_bright {
  __host__ __device__ int operator()(u8 value) const { return value > 100 ? 255 : 0; }
};

struct same_int {
  __host__ __device__ int operator()(int value) const { return value; }
};

struct sum_of_bytes {
  [[nodiscard]] static sk::extent<2> size() { return {2, 1}; }
  __host__ __device__ static int init(u8 /*centre*/) { return 0; }
  __host__ __device__ static int step(int sum, u8 value, sk::tap /*at*/) { return sum + value; }
  __host__ __device__ static int merge(int a, int b) { return a + b; }
  __host__ __device__ static int finish(int sum) { return sum; }
};

struct count_of_set {
  [[nodiscard]] static sk::extent<2> size() { return {4, 1}; }
  __host__ __device__ static int init(bool /*centre*/) { return 0; }
  __host__ __device__ static int step(int sum, bool is_set, sk::tap /*at*/) { return sum + (is_set ? 1 : 0); }
  __host__ __device__ static int finish(int sum) { return sum; }
};

struct gap_of_bytes {
  __host__ __device__ int operator()(u8 a, u8 b) const { return a - b; }
};

// It notes any value that is no label, as a table[value - 1] would go wrong on.
template <int Z>
struct next_label {
  using reach = sk::radius<1, 1, Z>;
  int* strays;

  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    int all = 0;
    for (int i = 0; i < (Z == 0 ? 9 : 27); ++i) {
      const int label = in(i % 3 - 1, i / 3 % 3 - 1, i / 9 - Z);
      if (label < 1 || label > 200) *strays = 1;
      all += label;
    }
    return all % 200 + 1;
  }
};

template <int Rank, class Call>
void expect_only_labels(triple most, const Call& call) {
  for_each_scenario(8, most, {false}, [&](scenario& each) {
    for (reference::side& side : each.sides) side.constant = 9;
    const field<int, Rank> a(each.values(1, 200), each.where.src), b(each.size, each.where.dst);
    const buffer<int> strays(row_of({0}));
    call(next_label<Rank - 2>{strays.row().data()}, a.view(), b.view(), each.border());
    CHECK(strays.read().values[0] == 0);
  });
}

}  // namespace

TEST_CASE("a value is narrowed to a map's parameter as saturate does") {
  expect<u8, u8, places::usual>(sk::sobel{} | sk::map(is_bright{}), row_of({0, 0, 64, 64}), border::replicate,
                                row_of({0, 255, 255, 0}));
  float from[] = {99.75F, -0.75F, 1e30F, NAN};
  std::array<int, 4> to{};
  sk::apply(sk::as<float> | sk::map(same_int{}), sk::view(from, 4), sk::view(to.data(), 4), border::wrap, sk::host);
  CHECK(to == std::array{100, -1, std::numeric_limits<int>::max(), 0});
  expect<int, int, places::usual>(sk::map(is_bright{}), row_of({-100, 100, 256}), border::wrap, row_of({0, 0, 255}));
}

TEST_CASE("so is a value for a fold, an operation or a distance") {
  expect<int, int, places::usual>(sum_of_bytes{}, row_of({-1, 1, 256}), border::valid, row_of({1, 256}));
  expect<float, int, places::usual>(count_of_set{}, row_of({0.5, 0, -0.25, 2}), border::valid, row_of({3}));

  const auto where = device().with(sk::grid{1, 32});
  const buffer<u16> src(row_of({5, 256, 1000})), pattern(row_of({257}));
  const buffer<int> dst(3, 1);
  sk::adjacent_difference(src.row(), dst.row(), sk::difference::backward, gap_of_bytes{}, where);
  CHECK(dst.result().values == numbers{5, 250, 0});
  sk::match(gap_of_bytes{}, src.view(), pattern.view(), dst.view(), where);
  CHECK(dst.result().values == numbers{-250, 0, 0});
}

TEST_CASE("a fused stage sees only pixels, border values and results") {
  const auto chained = [](const auto& where) {
    return [=](auto stage, auto a, auto b, const sk::borders& sides) { sk::apply(stage | stage, a, b, sides, where); };
  };
  const auto iterated = [](auto stage, auto a, auto b, const sk::borders& sides) {
    static_cast<void>(sk::iterate(stage, 13, a, b, sides, device()));
  };
  expect_only_labels<2>({500, 90, 1}, chained(device()));
  expect_only_labels<2>({150, 90, 1}, chained(device().with(sk::strategy::tile)));
  expect_only_labels<2>({500, 90, 1}, iterated);
  expect_only_labels<3>({50, 20, 12}, chained(device()));
}
