// Runs the real kernel bodies on the CPU, a block at a time and a thread at a time between barriers.
#pragma once

#include <stencilkit/stencils.cuh>
#include <vector>

namespace test {

// Stands in for the texture unit: pixel by pixel, with no address to load wide from.
template <class Scalar, int Channels>
struct fetching_reader : stencilkit::detail::memory_reader<Scalar, Channels> {
  static constexpr bool in_memory = false;
};

struct emulated_device {
  stencilkit::index_t shared_bytes = stencilkit::index_t{227} * 1024;
  int processors = 1;

  [[nodiscard]] stencilkit::index_t shared_limit() const { return shared_bytes; }
  [[nodiscard]] int multiprocessors() const { return processors; }
  static void require_reachable(const char* /*name*/, const void* /*data*/) {}
  template <class Bound>
  static void require_device_code() {}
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
      return stencilkit::detail::image_source<reader, typename Source::reach, Source::roams>{
          {{source.image.read.memory}, source.image.x, source.image.y}, source.first_centre};
    } else {
      return source;
    }
  }
};

}  // namespace test
