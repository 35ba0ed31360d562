// The images and the variants that most workloads have.
#pragma once

#include <stencilkit/benchmark.cuh>

#include "functors.cuh"
#include "harness.cuh"

namespace bench {

inline constexpr sk::variant_list automatic(sk::strategy::automatic);
inline constexpr auto each_strategy =
    automatic + sk::strategy::grid_stride + sk::strategy::tile + sk::strategy::texture;

// The planner's choice and the copy alone, for workloads whose other strategies would only add to the build.
template <class T, class Functor>
void add_automatic(const std::string& name, const Functor& functor) {
  sk::register_benchmarks<T>(name, functor, {{image_side, image_side}}, automatic);
}

template <class T>
struct array_texture {
  owner<cudaArray> array;
  sk::texture<T> texture{array.get()};

  array_texture(const sk::view<const T, 2>& pixels, unsigned flags)
      : array(owned(
            [&](cudaArray_t* made) {
              const cudaChannelFormatDesc format = sk::texture<T>::format();
              return cudaMallocArray(made, &format, pixels.width(), pixels.height(), flags);
            },
            cudaFreeArray)) {
    sk::check(cudaMemcpy2DToArray(array.get(), 0, 0, pixels.data(), pixels.pitch(), pixels.pitch(), pixels.height(),
                                  cudaMemcpyDeviceToDevice));
  }
};

// Each strategy on memory, and textures over CUDA arrays too.
template <class T, class Functor>
void add_strategies(const std::string& name, const Functor& functor) {
  sk::register_benchmarks<T>(name, functor, {{image_side, image_side}}, each_strategy);
  const workload work = workload::of<T>(name, image_side, image_side);
  for (const unsigned flags : {cudaArrayDefault, cudaArrayTextureGather})
    add_prepared(work, flags == cudaArrayDefault ? "array" : "gather", [=](const auto& buffers) -> call {
      const auto arrays = std::make_shared<std::vector<array_texture<T>>>();
      for (int i = 0; i < buffers.turns(); ++i) arrays->emplace_back(work.src<T>(buffers[i]), flags);
      return [=](turn at, cudaStream_t stream) {
        sk::apply(functor, (*arrays)[at.index].texture, work.dst<T>(at), sk::border::replicate,
                  sk::on(stream).with(sk::strategy::texture));
      };
    });
}

}  // namespace bench
