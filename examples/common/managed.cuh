// Memory that both the host and the GPU can use, which keeps the tutorials short.
#pragma once

#include <memory>
#include <stencilkit/stencils.cuh>

namespace sk = stencilkit;

template <class T>
auto managed(sk::index_t count) {
  T* memory = nullptr;
  sk::check(cudaMallocManaged(&memory, static_cast<std::size_t>(count) * sizeof(T)), "cannot allocate on the GPU");
  return std::unique_ptr<T, decltype(&cudaFree)>(memory, cudaFree);
}

// A field that starts as zeros.
template <class T, int Rank>
struct managed_field {
  decltype(managed<T>(0)) memory;
  sk::view<T, Rank> view;

  explicit managed_field(sk::extent<Rank> size)
      : memory(managed<T>(size.width * size.height * size.depth)), view(memory.get(), size) {
    std::uninitialized_fill_n(memory.get(), size.width * size.height * size.depth, T{});
  }
};
