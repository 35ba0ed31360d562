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

// The same with tight pitches.
template <class In, class Out = In, class Functor>
void add_plain(const workload& work, const Functor& functor) {
  add_copy(work);
  const sk::extent<2> size = sk::output_extent(functor, sk::extent<2>(work.width, work.height), sk::border::replicate);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(functor, work.src<In>(at), sk::view(work.dst<Out>(at).data(), size), sk::border::replicate, stream);
  });
}

// The workload's rows, as slices or images of that height.
template <class T>
sk::view<T, 3> stacked(char* memory, const workload& work, sk::index_t height) {
  return {reinterpret_cast<T*>(memory), {work.width, height, work.height / height}};
}

template <class T, class Functor>
void add_batch(const std::string& name, sk::index_t count, sk::index_t side, const Functor& functor,
               const sk::borders& border = sk::border::replicate) {
  const workload work = workload::of<T>(name, side, side * count);
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(functor, sk::batch(stacked<T>(at.input, work, side)), sk::batch(stacked<T>(at.output, work, side)),
              border, stream);
  });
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
