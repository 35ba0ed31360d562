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

// Tests have small images, so the planner is told that they are large, unless a test is about the ways for small ones.
struct image_sizes {
  static inline thread_local bool met_a_small_one = false;
  bool all_are_large = true;

  [[nodiscard]] stencilkit::index_t share_of(stencilkit::index_t outputs) const {
    met_a_small_one = met_a_small_one || outputs <= 12288;
    return all_are_large ? stencilkit::index_t{1} << 40 : outputs;
  }
};

struct emulated_device {
  stencilkit::index_t shared_bytes = stencilkit::index_t{227} * 1024;
  int processors = 1;
  image_sizes sizes{};

  [[nodiscard]] stencilkit::index_t shared_limit() const { return shared_bytes; }
  [[nodiscard]] int multiprocessors() const { return processors; }
  [[nodiscard]] stencilkit::index_t share_of(stencilkit::index_t outputs) const { return sizes.share_of(outputs); }
  static void require_reachable(const char* /*name*/, const void* /*data*/) {}
  template <class Bound>
  static void require_runnable() {}
  static auto allocate(stencilkit::index_t bytes) { return stencilkit::detail::host_device::allocate(bytes); }

  template <class Strategy, class Work, class Functor, class Sink, class... Sources>
  void launch(const stencilkit::kernel_launch& plan, const Work& work, const Functor& functor, const Sink& sink,
              const Sources&... sources) const {
    for (stencilkit::index_t block = 0; block < plan.blocks; ++block) {
      // Of the exact size, and not zeros, so that a stray or early read shows.
      std::vector<char> shared(static_cast<std::size_t>(plan.shared_bytes), '\x5A');
      Sink copy = sink;
      Strategy::run(stencilkit::detail::host_block{block, plan.blocks, plan.threads, shared.data()}, work, functor,
                    copy, fetched(sources)...);
    }
  }

 private:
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
