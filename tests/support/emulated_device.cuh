// Runs the real kernel bodies on the CPU, a block at a time and a thread at a time between barriers.
#pragma once

#include <stencilkit/stencils.cuh>
#include <vector>

namespace test {

// Stands in for the texture unit, with no address to load wide from. It has both ways of fetching several pixels.
template <class Scalar, int Channels>
struct fetching_reader : stencilkit::detail::memory_reader<Scalar, Channels> {
  static constexpr bool in_memory = false, gathers = true;
  static constexpr int chunks = 1;
  stencilkit::index_t width, height;

  [[nodiscard]] __host__ __device__ auto chunk(int column, int y) const {
    stencilkit::pixel<stencilkit::detail::word, 4> texel{};
    memcpy(&texel, reinterpret_cast<const char*>(this->address(0, y)) + sizeof texel * column, sizeof texel);
    return texel;
  }
  [[nodiscard]] __host__ __device__ stencilkit::pixel<Scalar, 4> quad(int x, int y) const {
    const auto clamped = [&](int dx, int dy) {
      return (*this)(stencilkit::min(x + dx, width - 1), stencilkit::min(y + dy, height - 1))[0];
    };
    return {clamped(0, 0), clamped(1, 0), clamped(0, 1), clamped(1, 1)};
  }
};

// Tests have small images. With this factor the planner takes any of them for large.
inline constexpr stencilkit::index_t all_are_large = 1 << 22;

struct emulated_device {
  using engines = stencilkit::detail::all_engines;
  static constexpr bool is_cpu = false, is_cuda = false;

  stencilkit::index_t shared_bytes = stencilkit::index_t{227} * 1024;
  int multiprocessors = 1;
  stencilkit::index_t size_factor = all_are_large;

  [[nodiscard]] stencilkit::detail::device_model model() const {
    return {multiprocessors, shared_bytes, 0, size_factor};
  }
  static void require_reachable(stencilkit::detail::argument_name /*name*/, const void* /*data*/) {}
  static void clear_word(void* memory) { *static_cast<unsigned*>(memory) = 0; }
  static auto allocate(stencilkit::index_t bytes) { return stencilkit::detail::host_device::allocate(bytes); }

  template <class Body, class Work, class Functor, class Sink, class Sources>
  static const void* entry() {
    return reinterpret_cast<const void*>(&run_blocks<Body, Work, Functor, Sink, Sources>);
  }
  static void launch(const stencilkit::detail::pass& planned) {
    reinterpret_cast<void (*)(const stencilkit::detail::pass&)>(const_cast<void*>(planned.entry))(planned);
  }

 private:
  template <class Body, class Work, class Functor, class Sink, class Sources>
  static void run_blocks(const stencilkit::detail::pass& planned) {
    const stencilkit::kernel_launch& size = planned.launch;
    for (stencilkit::index_t block = 0; block < size.blocks; ++block) {
      // It has the exact size, and no zeros, so that a stray or early read shows.
      std::vector<char> shared(static_cast<std::size_t>(size.shared_bytes), '\x5A');
      Sink sink = planned.argument<Sink>(2);
      unpack(planned.argument<Sources>(3), [&](const auto&... sources) {
        Body::run(stencilkit::detail::host_block{block, size.blocks, size.threads, shared.data()},
                  planned.argument<Work>(0), planned.argument<Functor>(1), sink, fetched(sources)...);
      });
    }
  }

  template <class Source>
  static auto fetched(const Source& source) {
    if constexpr (stencilkit::detail::is_texture_source<Source>) {
      using reader = fetching_reader<typename Source::scalar, Source::channels>;
      return stencilkit::detail::image_source<reader, typename Source::reach, Source::centre_may_be_outside>{
          {{source.image.read.memory, source.image.x.size, source.image.y.size}, source.image.x, source.image.y},
          source.first_centre};
    } else {
      return source;
    }
  }
};

}  // namespace test
