// Reductions against the sum or the extreme of the reference's outputs.
#include <numeric>
#include <stencilkit/reduce.cuh>

#include "support/fields.cuh"
#include "support/streams.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct slope {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(1, 1) - 2 * in(-1, 0);
  }
};
const rule slope_rule{{1, 1, 1, 1, 0, 0}, [](const surroundings& in) { return in(1, 1) - 2 * in(-1, 0); }};

struct gap {
  using reach = sk::radius<0, 0, 1>;
  template <class A, class B>
  __host__ __device__ float operator()(A a, B b) const {
    return sk::abs(a(0, 0, 1) - b(0, 0, -1));
  }
};

struct squared {
  __host__ __device__ int operator()(int value) const { return value * value; }
};

struct whole_squared {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(sk::pixel<float, 1> value) const { return value[0] * value[0]; }
};

struct either_bit {
  __host__ __device__ int operator()(int a, int b) const { return a | b; }
};

// A reduction counts no output that the fixed border would copy, so it sees what the valid border gives.
reference::six_sides without_copies(reference::six_sides sides) {
  for (reference::side& side : sides)
    if (side.kind == reference::mode::fixed) side.kind = reference::mode::valid;
  return sides;
}

number sum_of(const volume& all) { return std::accumulate(all.rows.values.begin(), all.rows.values.end(), number{0}); }

// What call(pointer) leaves there.
template <class T, class Call>
numbers answers(long count, const Call& call) {
  const buffer<T> answer(count, 1);
  call(answer.view().data());
  return answer.result().values;
}

}  // namespace

TEST_CASE("reduce sums a window, a pipeline and a fold") {
  for_each_scenario(16, {300, 50, 1}, {}, [](scenario& each) {
    each.size = {each.size[0] + 6, each.size[1] + 6, 1};
    const volume input = each.values(0, 255);
    const field<u8, 2> src(input, each.where.src);
    const auto expect_sum = [&](const auto& functor, const std::vector<rule>& model) {
      const number expected = sum_of(reference::apply_in_turn(model, {input}, without_copies(each.sides)));
      for_each_target<places::usual>([&](const auto& where) {
        const auto run = [&](long long* to) { sk::reduce(functor, src.view(), to, each.border(), where); };
        CHECK(answers<long long>(1, run)[0] == expected);
      });
    };
    expect_sum(slope{}, {slope_rule});
    expect_sum(sk::map(squared{}) | slope{}, {{{}, [](const surroundings& in) { return in(0) * in(0); }}, slope_rule});
  });
}

TEST_CASE("reduce keeps channels apart in a pixel, and items in a batch") {
  require_gpu();
  reference::dice dice(2);
  const volume input = dice.values({70, 33, 3}, 2, 0, 255);
  const reference::six_sides fixed = {
      {{reference::mode::fixed}, {reference::mode::reflect}, {reference::mode::wrap}, {reference::mode::fixed}}};
  const volume outputs =
      reference::apply(reference::separable({1, 1, 1, 1}, {1, 2}, {1}), {input}, without_copies(fixed));
  numbers expected(6);
  for (std::size_t i = 0; i < outputs.rows.values.size(); ++i)
    expected[i / (outputs.rows.values.size() / 3) * 2 + i % 2] += outputs.rows.values[i];

  const field<uchar2, 3> src(input);
  const auto sum = sk::correlate(std::vector<float>{1, 1, 1, 1, 2, 2, 2, 2}, {4, 2});
  const auto where = device().with(sk::strategy::tile);
  CHECK(answers<int2>(3, [&](int2* to) { sk::reduce(sum, sk::batch(src.view()), to, borders_from(fixed), where); }) ==
        expected);
  CHECK(answers<int>(3, [&](int* to) { sk::reduce(sum, sk::batch(src.view()), to, borders_from(fixed), where); }) ==
        numbers{expected[0] + expected[1], expected[2] + expected[3], expected[4] + expected[5]});
}

TEST_CASE("reduce finds the greatest of a volume's outputs, and a NaN wins") {
  for_each_target<places::usual>([](const auto& where) {
    volume first{{20, 9, 6}, flat(20, 54, 1)};
    first.rows.values[777] = -41;
    const auto greatest = [&] {
      const field<float, 3> a(first), b(volume{first.size, flat(20, 54, 3)});
      return answers<float>(1, [&](float* to) {
        sk::reduce(gap{}, sk::zip(a.view(), b.view()), sk::max_into(to), border::wrap, where);
      })[0];
    };
    CHECK(greatest() == 44);
    first.rows.values[5] = NAN;
    CHECK(std::isnan(greatest()));
  });
}

TEST_CASE("reduce takes an operation and a grid of the caller's, and gives the identity for no outputs") {
  require_gpu();
  const buffer<u8> src(row_of({1, 4, 16, 4}));
  const auto join = [&](const auto& from, sk::grid size) {
    return answers<int>(1, [&](int* to) {
      sk::reduce(sk::as<u8>, from, sk::into(to, either_bit{}, 0), border::wrap, device().with(size));
    })[0];
  };
  CHECK(join(src.row(), {3, 128}) == 21);
  CHECK(join(src.row().crop({0, 0}), {3, 128}) == 0);
  CHECK(refusal([&] { join(src.row(), {3, 100}); }) == "the grid has 100 threads in a block, but reduce needs 128");
  CHECK(answers<u8>(1, [&](u8* to) {
          sk::reduce(sk::as<u8>, src.row().crop({1, 3}), sk::min_into(to), border::wrap,
                     device().with(sk::grid{1, 128}));
        })[0] == 4);
}

TEST_CASE("reduce counts no output that the fixed border would copy") {
  for_each_target<places::usual>([](const auto& where) {
    const auto sum = [&](const auto& functor, long side, const auto& on) {
      const buffer<float> src(flat(side, side, 100));
      return answers<float>(1, [&](float* to) { sk::reduce(functor, src.view(), to, border::fixed, on); })[0];
    };
    for (const long side : {2, 4, 40}) CHECK(sum(sk::laplacian{} | sk::map(whole_squared{}), side, where) == 0);
    const auto plainly = device().with(sk::strategy::grid_stride);
    CHECK(sum(sk::pyramid_down{}, 9, plainly) == 3 * 3 * 100);
    CHECK(sum(sk::pyramid_down{} | sk::map(whole_squared{}), 9, plainly) == 3 * 3 * 10000);
  });
}

TEST_CASE("a sum is taken widely, and is narrowed once") {
  require_gpu();
  const auto sum = [](auto pixel, auto answer, const image& input) {
    const buffer<decltype(pixel)> src(input);
    return answers<decltype(answer)>(1, [&](auto* to) {
      sk::reduce(sk::as<decltype(pixel)>, src.view(), to, border::wrap, device().with(sk::grid{7, 128}));
    })[0];
  };
  CHECK(sum(0, 0, flat(64, 64, 1 << 30)) == std::numeric_limits<int>::max());
  CHECK(sum(0, 0ULL, row_of({5, -3})) == 2);
  CHECK(sum(0.F, 0, flat(100, 1, 0.4F)) == 40);
  CHECK(sum(0.F, 0.F, row_of({0x1p127L, 0x1p127L, -0x1p127L})) == 0x1p127L);
  CHECK(sum(0.F, 0.F, row_of({0x1p24L, 1, 1, -0x1p24L})) == 2);
  CHECK(sum(0L, 0L, row_of({0x1p63L - 1, 0x1p63L - 1, -0x1p63L, -0x1p63L, 7})) == 5);
  if (on_gpu) CHECK(sum(u8{}, 0, flat(4096, 4096, 255)) == std::numeric_limits<int>::max());

  // Its terms have 128 bits.
  const buffer<long> ends(row_of({-0x1p63L, 0x1p63L - 1, 1}));
  CHECK(answers<long>(1, [&](long* to) {
          sk::reduce(sk::correlate({-1, 1}), ends.row(), to, border::wrap, device().with(sk::grid{1, 128}));
        })[0] == 0);
}

TEST_CASE("a float sum repeats to the bit, in the caller's scratch too") {
  require_gpu();
  const image input = reference::random_image(on_gpu ? 2000 : 200, 300, 1, -1, 1, 0x1p-20, 3);
  const buffer<float> src(input);
  const auto where = device().with(sk::strategy::grid_stride);
  const auto sum = [&](const auto& on) {
    return answers<float>(1, [&](float* to) { sk::reduce(slope{}, src.view(), to, border::wrap, on); })[0];
  };
  const number first = sum(where);
  CHECK(std::fabs(first + std::accumulate(input.values.begin(), input.values.end(), number{0})) < 0.01);
  const sk::index_t bytes = sk::plan_reduce(slope{}, src.view(), src.view().data(), border::wrap, where).scratch_bytes;
  const buffer<u8> scratch(bytes, 1);
  for (int run = 0; run < 5; ++run) CHECK(sum(where.scratch(scratch.view().data(), bytes)) == first);
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("iterate and reduce can be captured in a graph") {
  require_gpu();
  const buffer<u8> a(300, 40), b(300, 40);
  const buffer<long long> total(1, 1);
  const stream queue;
  sk::check(cudaStreamBeginCapture(queue.handle, cudaStreamCaptureModeGlobal));
  const auto result = sk::iterate(sk::map(squared{}), 2, a.view(), b.view(), border::wrap, queue.handle);
  sk::reduce(slope{}, result, total.view().data(), border::wrap, queue.handle);
  with_graph(queue.handle, [&](const auto& launch) {
    for (const int value : {2, 3}) {
      fill(a, value, queue.handle);
      launch();
      CHECK(total.result().values[0] == -300 * 40 * std::pow(value, 4));
    }
  });
}

void sum_by_lambda(sk::view<u8, 2> mask, sk::view<uchar3, 2> colour, int* to) {
  const auto masked = [] __device__(auto keep, auto in) -> int { return keep(0) * in(0); };
  sk::reduce(sk::stencil<sk::radius<0>>(masked), sk::zip(mask, colour), to, border::wrap,
             device().with(sk::strategy::tile));
}

TEST_CASE("reduce takes in every channel that a lambda gives") {
  require_gpu();
  const buffer<u8> mask(row_of({1, 0}));
  const buffer<uchar3> colour(image{2, 1, 3, {1, 2, 4, 8, 16, 32}});
  CHECK(answers<int>(1, [&](int* to) { sum_by_lambda(mask.view(), colour.view(), to); })[0] == 7);
}
#endif
