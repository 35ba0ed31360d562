#include <cub/device/device_adjacent_difference.cuh>
#include <cuda/std/functional>

#include "strategies.cuh"

namespace {

using namespace bench;

// These have no texture row: they are far wider than a texture may be.
template <class T>
void add_difference(const workload& work) {
  add_memory_strategies(work, [work](int turn, const auto& where) {
    sk::adjacent_difference(sk::view(work.src<T>(turn).data(), work.width),
                            sk::view(work.dst<T>(turn).data(), work.width), sk::difference::backward, where);
  });

  add_prepared(work, "cub", [work]() -> call {
    const auto subtract = [work](void* scratch, std::size_t bytes, int turn, cudaStream_t stream) {
      sk::check(cub::DeviceAdjacentDifference::SubtractLeftCopy(
          scratch, bytes, work.src<T>(turn).data(), work.dst<T>(turn).data(), static_cast<std::size_t>(work.width),
          cuda::std::minus<T>{}, stream));
      return bytes;
    };
    const std::size_t bytes = subtract(nullptr, 0, 0, nullptr) + 1;
    void* memory = nullptr;
    sk::check(cudaMalloc(&memory, bytes));
    return [=, scratch = std::shared_ptr<void>(memory, cudaFree)](int turn, cudaStream_t stream) {
      subtract(scratch.get(), bytes, turn, stream);
    };
  });
}

}  // namespace

void bench::add_difference_rows() {
  add_difference<int>(diff_i32());
  add_difference<u8>(diff_u8());
}
