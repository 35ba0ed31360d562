// Grids that the caller fixes, and who computes what.
#include "support/sweep.cuh"

using namespace test;

namespace {

// Counts its calls for each output, which an over-hanging or repeated patch would upset.
struct count_calls {
  using reach = sk::radius<1, 1>;
  sk::view<int, 2> calls;

  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    ++calls(in.position().x, in.position().y);
    return in(1, 1) - in(-1, -1);
  }
};

reference::stencil count_calls_model() {
  return {1, 1, 1, 1, [](const reference::neighbourhood& in) { return in(1, 1) - in(-1, -1); }};
}

template <class Where>
void expect_one_call_each(const Where& where) {
  const image input = reference::random_image(299, 39, 1, -99, 99, 1, 6);
  const image answer = reference::apply(count_calls_model(), input, every_border()[4]);
  for (const layouts each : every_layout) {
    const buffer<int> src(input, each.src), dst(299, 39, each.dst), calls(flat(299, 39, 0));
    sk::apply(count_calls{calls.view()}, src.view(), dst.view(), sk::border::wrap, where);
    CHECK(reference::first_difference(dst.result(), answer) == "");
    CHECK(reference::first_difference(calls.read(), flat(299, 39, 1)) == "");
  }
}

}  // namespace

TEST_CASE("a functor runs exactly once for each output") {
  for_each_target([](const auto& where) { expect_one_call_each(where); });
}

TEST_CASE("grid_stride is right on any grid") {
  require_gpu();
  for (const sk::grid size : {sk::grid{1, 1}, sk::grid{3, 7}, sk::grid{5, 100}, sk::grid{2, 1024}, sk::grid{700, 33}}) {
    INFO(size.blocks << " blocks of " << size.threads);
    expect_one_call_each(device().with(size));
  }
}

TEST_CASE("tile is right on any number of blocks") {
  require_gpu();
  for (const int blocks : {1, 4, 50})
    expect_one_call_each(device().with(sk::strategy::tile).with(sk::grid{blocks, 128}));
}

#if STENCILKIT_TEST_ON_GPU
namespace {

struct thread_number {
  __device__ unsigned operator()(sk::point /*at*/) const { return blockIdx.x * blockDim.x + threadIdx.x; }
};

}  // namespace

TEST_CASE("a fixed grid is evenly loaded") {
  require_gpu();
  const buffer<int> dst(1001, 333);
  sk::generate(thread_number{}, dst.view(), device().with(sk::grid{3, 70}));
  std::vector<int> outputs(210);
  for (const number thread : dst.result().values) ++outputs.at(static_cast<std::size_t>(thread));
  const auto [fewest, most] = std::minmax_element(outputs.begin(), outputs.end());
  constexpr int patch_and_pixel = 4 * 2 + 1;
  CHECK(*most - *fewest <= patch_and_pixel);
}
#endif
