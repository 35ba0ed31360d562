// The promises about streams, graphs, threads and the caller's errors.
#include <cuda/stream_ref>

#include "support/streams.cuh"

using namespace test;

namespace {

auto box_of(float weight) { return sk::correlate<3, 3>(std::vector<float>(9, weight).data()); }

struct far_centre {
  using reach = sk::radius<30, 30>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(0, 0);
  }
};

}  // namespace

TEST_CASE("a process's first call can be captured, and outlives its functor") {
  for_each_target([](auto where) {
    const stream captured;
    where.device.stream = captured.handle;
    const buffer<u8> src(70, 9), dst(70, 9);
    const buffer<double> wide(flat(70, 9, 5)), copy(70, 9);
    sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
    sk::apply(*std::make_unique<decltype(box_of(0))>(box_of(1.F / 9)), src.view(), dst.view(), sk::border::replicate,
              where);
    sk::apply(far_centre{}, wide.view(), copy.view(), sk::border::wrap, where);  // raises the shared-memory limit
    CHECK(sk::texture<u8>(src.view()).object() != 0);
    replay_on_flat_images(captured.handle, src, dst);
    CHECK(copy.result().values == flat(70, 9, 5).values);
  });
}

TEST_CASE("a call stays on its stream, and waits for nothing", "[timing]") {
  for_each_target([](auto where) {
    const stream held, free;
    const buffer<u8> src(flat(70, 9, 1)), dst(70, 9), other(70, 9);
    const auto sum = [&](const buffer<u8>& to, cudaStream_t on) {
      where.device.stream = on;
      sk::apply(box_of(1), src.view(), to.view(), sk::border::replicate, where);
    };
    sum(other, free.handle);  // CUDA may wait while it loads a kernel
    sk::check(cudaDeviceSynchronize());
    {
      const gate closed(held.handle);
      fill(src, 7, held.handle);
      sum(dst, held.handle);
      sum(other, free.handle);
      sk::check(cudaStreamSynchronize(free.handle));
      CHECK(cudaStreamQuery(held.handle) == cudaErrorNotReady);
    }
    CHECK(dst.result().values == flat(70, 9, 63).values);
    CHECK(other.result().values == flat(70, 9, 9).values);
  });
}

TEST_CASE("two threads with different weights do not meet") {
  require_gpu();
  const stream streams[2];
  for (const int second : {1, 0}) {
    const buffer<u8> src(flat(200, 50, 1)), dst[2] = {{200, 50}, {200, 50}};
    CHECK(on_two_threads(200, [&](int which) {
      sk::apply(box_of(1.F + static_cast<float>(which)), src.view(), dst[which].view(), sk::border::replicate,
                streams[which * second].handle);
    }));
    CHECK(dst[0].result().values == flat(200, 50, 9).values);
    CHECK(dst[1].result().values == flat(200, 50, 18).values);
  }
}

TEST_CASE("two threads share one functor whose tile needs the shared-memory limit raised") {
  require_gpu();
  const stream streams[2];
  const far_centre functor{};
  const buffer<double> src[2] = {buffer<double>(flat(40, 2, 10)), buffer<double>(flat(40, 2, 200))},
                       dst[2] = {{40, 2}, {40, 2}};
  REQUIRE(sk::plan(functor, src[0].view(), dst[0].view(), sk::border::wrap, 0).launches.at(0).shared_bytes >
          48L * 1024);
  CHECK(on_two_threads(1000, [&](int which) {
    sk::apply(functor, src[which].view(), dst[which].view(), sk::border::wrap, cuda::stream_ref(streams[which].handle));
  }));
  CHECK(dst[0].result().values == flat(40, 2, 10).values);
  CHECK(dst[1].result().values == flat(40, 2, 200).values);
}

TEST_CASE("an earlier error of the caller's is neither blamed nor cleared") {
  require_gpu();
  const buffer<int> src(row_of({1, 4, 9})), dst(3, 1);
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  sk::adjacent_difference(src.row(), dst.row(), sk::difference::backward, 0);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(dst.result().values == numbers{1, 3, 5});
}

TEST_CASE("a failed launch throws cuda_error with its code") {
  require_gpu();
  const buffer<int> src(row_of({1, 4, 9})), dst(3, 1);
  cudaStream_t blocking = nullptr;
  sk::check(cudaStreamCreate(&blocking));
  sk::check(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
  cudaError_t code = cudaSuccess;
  try {  // the legacy stream may not be used while a blocking one is captured
    sk::adjacent_difference(src.row(), dst.row(), sk::difference::backward, cudaStreamLegacy);
  } catch (const sk::cuda_error& error) {
    code = error.code();
  }
  CHECK(code == cudaErrorStreamCaptureImplicit);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  cudaGraph_t graph = nullptr;
  cudaStreamEndCapture(blocking, &graph);
  cudaStreamDestroy(blocking);
  cudaGetLastError();
}

TEST_CASE("memory on the wrong side is refused, and pinned memory serves both") {
  require_gpu();
  const buffer<int> on_device(row_of({1, 4, 9}));
  std::vector<int> pageable(3);
  const auto subtract = [&](int* to, const auto& where) {
    return refusal([&] { sk::adjacent_difference(on_device.row(), sk::view(to, 3), sk::difference::backward, where); });
  };
  CHECK(subtract(pageable.data(), 0) ==
        "dst is in pageable host memory, but the call runs on the GPU; copy it there, or pass sk::host");
  CHECK(subtract(pageable.data(), sk::host) == "src is in the memory of device 0, but the call runs on sk::host");

  int* pinned = nullptr;
  sk::check(cudaMallocHost(&pinned, 3 * sizeof(int)));
  subtract(pinned, 0);
  sk::check(cudaDeviceSynchronize());
  sk::adjacent_difference(sk::view(pinned, 3), sk::view(pageable.data(), 3), sk::difference::backward, sk::host);
  CHECK(pageable == std::vector<int>{1, 2, 2});
  cudaFreeHost(pinned);
}
