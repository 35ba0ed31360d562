#include <cub/device/device_adjacent_difference.cuh>

cudaError_t run(void* scratch, std::size_t& bytes, const int* src, int* dst, int count, cudaStream_t stream) {
  return cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, src, dst, count, cuda::std::minus<int>{},
                                                         stream);
}
