// From the offsets at which segments start to their lengths: the inverse of an exclusive scan.
#include <iostream>
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

int main() try {
  constexpr int segments = 6;
  struct data {
    int offsets[segments], total, counts[segments];
  }* shared = nullptr;
  sk::check(cudaMallocManaged(&shared, sizeof *shared), "cannot allocate on the GPU");
  *shared = {{0, 2, 8, 11, 13, 15}, 16, {}};
  const auto offsets = sk::view(shared->offsets, segments), counts = sk::view(shared->counts, segments);

  // Each count is the next offset minus its own, and the total closes the last segment. The total may be a value, or
  // as here a pointer that is read on the GPU, so an earlier kernel can produce it with no wait in between.
  sk::adjacent_difference(offsets, counts, sk::difference::forward_to(&shared->total), cudaStreamPerThread);
  sk::check(cudaStreamSynchronize(cudaStreamPerThread));

  std::cout << "counts:";
  for (const int count : shared->counts) std::cout << ' ' << count;
  std::cout << '\n';
  sk::check(cudaFree(shared));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
