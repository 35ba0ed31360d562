#include <cub/device/device_adjacent_difference.cuh>
#include <cuda/std/functional>

#include "strategies.cuh"

namespace {

using namespace bench;

// These have no texture row: they are far wider than a texture may be.
template <class T>
void add_difference(const workload& work) {
  const auto add_strategy = [&](auto strategy) {
    add(work, sk::name(strategy.kind), [=](turn at, cudaStream_t stream) {
      sk::adjacent_difference(sk::view(work.src<T>(at).data(), work.width),
                              sk::view(work.dst<T>(at).data(), work.width), sk::difference::backward,
                              sk::on(stream).with(strategy));
    });
  };
  add_copy(work);
  add_strategy(sk::strategy::automatic);
  add_strategy(sk::strategy::grid_stride);
  add_strategy(sk::strategy::tile);

  add_prepared(work, "cub", [work](const auto& buffers) -> call {
    const auto subtract = [work](void* scratch, std::size_t bytes, turn at, cudaStream_t stream) {
      sk::check(cub::DeviceAdjacentDifference::SubtractLeftCopy(
          scratch, bytes, work.src<T>(at).data(), work.dst<T>(at).data(), static_cast<std::size_t>(work.width),
          cuda::std::minus<T>{}, stream));
      return bytes;
    };
    const std::size_t bytes = subtract(nullptr, 0, buffers[0], nullptr) + 1;
    void* memory = nullptr;
    sk::check(cudaMalloc(&memory, bytes));
    return [=, scratch = std::shared_ptr<void>(memory, cudaFree)](turn at, cudaStream_t stream) {
      subtract(scratch.get(), bytes, at, stream);
    };
  });
}

}  // namespace

void bench::add_difference_rows() {
  add_difference<int>(workload::of<int>("diff_i32", 1 << 28, 1));
  add_difference<u8>(workload::of<u8>("diff_u8", 1 << 30, 1));
}
