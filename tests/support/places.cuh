// Everywhere a functor can run: each strategy, on the GPU or emulated, and the host target.
#pragma once

#include <memory>
#include <random>

#include "support/buffer.cuh"
#include "support/emulated_device.cuh"

namespace test {

struct real_device : sk::detail::cuda_device {
  sk::index_t size_factor = all_are_large;
  sk::index_t shared_bytes = sk::index_t{1} << 30;  // the card may have fewer of these two
  int multiprocessors = 1 << 30;

  [[nodiscard]] sk::detail::device_model model() const {
    sk::detail::device_model real = cuda_device::model();
    real.size_factor = size_factor;
    real.shared_per_block = std::min(real.shared_per_block, shared_bytes);
    real.multiprocessors = std::min(real.multiprocessors, multiprocessors);
    return real;
  }
};

// The default stream, or the emulator.
inline auto device() { return sk::detail::executor<std::conditional_t<on_gpu, real_device, emulated_device>>{}; }

// The same, but one multiprocessor gets the whole image, so the tests' sizes meet each of the planner's limits.
inline auto device_that_sees_sizes() {
  auto sized = device();
  sized.device.size_factor = sized.device.model().multiprocessors;
  return sized;
}

// Every place compiles kernels of its own. So most functors try only the planner's choice, and the host.
enum class places : unsigned char { all, usual };

inline bool heads_or_tails() {
  static std::minstd_rand coin(1);  // NOLINT(bugprone-dynamic-static-initializers): one thread tosses it
  return coin() / 64 % 2 == 0;
}

// Calls visit(where) for each place that reads memory.
template <places Places = places::all, class Visit>
void for_each_target(const Visit& visit) {
  require_gpu();
  const auto named = [&](const char* place, const auto& where) {
    INFO("on " << place);
    visit(where);
  };
  if constexpr (Places == places::all) {
    named("grid_stride", device().with(sk::strategy::grid_stride));
    named("tile", device().with(sk::strategy::tile));
  }

  // The two often give one plan, so the emulator, which is slow, takes one of them for each case.
  const bool by_size = heads_or_tails();
  if (on_gpu || !by_size) named("auto", device());
  if (on_gpu || by_size) named("auto, by size", device_that_sees_sizes());
  if constexpr (!on_gpu) named("the host", sk::host);
}

template <class T>
auto array_holding(const sk::view<T, 2>& pixels, unsigned flags = cudaArrayDefault) {
  const cudaChannelFormatDesc format = sk::texture<T>::format();
  cudaArray_t array = nullptr;
  sk::check(
      cudaMallocArray(&array, &format, pixels.width() * sk::texture<T>::texels_per_pixel, pixels.height(), flags));
  sk::check(cudaMemcpy2DToArray(array, 0, 0, pixels.data(), pixels.pitch(), pixels.width() * sizeof(T), pixels.height(),
                                cudaMemcpyDeviceToDevice));
  return std::unique_ptr<cudaArray, decltype(&cudaFreeArray)>(array, cudaFreeArray);
}

struct layouts {
  layout src, dst;
};

template <class In, class Functor, class Run>
void apply_by_texture(const Functor& functor, const image& input, const sk::borders& border, const Run& run) {
  INFO("on texture");
  const buffer<In> aligned(input);
  const auto by_texture = device().with(sk::strategy::texture);
  if constexpr (on_gpu) {
    const sk::texture<In> pitched(aligned.view());
    run([&](auto dst) { sk::apply(functor, pitched, dst, border, by_texture); });
    for (const unsigned flags : {cudaArrayDefault, cudaArrayTextureGather}) {
      INFO("over a CUDA array with flags " << flags);
      const auto array = array_holding(aligned.view(), flags);
      const sk::texture<In> arrayed(array.get());
      run([&](auto dst) { sk::apply(functor, arrayed, dst, border, by_texture); });
    }
  } else {
    using namespace sk::detail;
    const auto memory = input_of(aligned.view());
    const sk::detail::input<texture_reader<scalar_of<In>, channels_of<In>>, In, 2> textured{
        {0, memory.reader}, memory.memory, memory.part};
    run([&](auto dst) { sk::apply(functor, textured, dst, border, by_texture); });
  }
}

// Applies `functor` in each place, and passes each result to inspect(). With no outputs, only an empty dst is accepted.
template <class In, class Out, places Places = places::all, class Functor, class Border, class Inspect>
void apply_everywhere(const Functor& functor, const image& input, long width, long height, const Border& border,
                      layouts where, const Inspect& inspect) {
  require_gpu();
  const auto run = [&](const auto& call) {
    const buffer<Out> dst(width, height, where.dst);
    if (width == 0) {
      call(dst.view());
      const buffer<Out> one_output(1, 1);
      CHECK(refusal([&] { call(one_output.view()); }).rfind("border::valid leaves no output", 0) == 0);
      return;
    }
    call(dst.view());
    inspect(dst.result());
  };
  const buffer<In> src(input, where.src);
  for_each_target<Places>(
      [&](const auto& target) { run([&](auto dst) { sk::apply(functor, src.view(), dst, border, target); }); });
  if constexpr (Places == places::all && std::is_convertible_v<Border, sk::borders>)
    apply_by_texture<In>(functor, input, border, run);
}

// For a case whose answer is written out.
template <class In, class Out = In, places Places = places::all, class Functor, class Border>
void expect(const Functor& functor, const image& input, const Border& border, const image& answer, layouts where = {},
            number tolerance = 0) {
  apply_everywhere<In, Out, Places>(
      functor, input, answer.width, answer.height, border, where,
      [&](const image& found) { CHECK(reference::first_difference(found, answer, tolerance) == ""); });
}

}  // namespace test
