// Where many channels lie side by side, a thread takes a group of them in one access, and a warp goes across them.
#pragma once

#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/channels_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, int Count>
struct channel_group {
  static constexpr int bytes = Count * sizeof(Scalar);
  word words[bytes / word_bytes];

  STENCILKIT_INLINE void load(const char* from) { load_words<space::global, bytes>(words, from); }
  STENCILKIT_INLINE void fill(Scalar constant) {
    STENCILKIT_UNROLL
    for (int c = 0; c < Count; ++c) insert(words, c, constant);
  }
  STENCILKIT_INLINE auto operator[](int c) const { return extract<Scalar>(words, c); }
  template <class Held>
  [[nodiscard]] STENCILKIT_INLINE Held as(int c) const {
    return extract_as<Held, Scalar>(words, c);
  }
};

template <class Scalar>
struct channel_group<Scalar, 1> {
  Scalar value;

  STENCILKIT_INLINE void load(const char* from) { value = *reinterpret_cast<const Scalar*>(from); }
  STENCILKIT_INLINE void fill(Scalar constant) { value = constant; }
  STENCILKIT_INLINE auto operator[](int /*c*/) const { return widen(value); }
  template <class Held>
  [[nodiscard]] STENCILKIT_INLINE Held as(int /*c*/) const {
    return static_cast<Held>(widen(value));
  }
};

// Threads are numbered by group first, then along a line, and then by line.
struct channels_grid {
  index_t threads;
  fast_divisor groups, per_line;

  struct place {
    int group;
    index_t in_line, line;
  };

  template <class Block, class Step>
  STENCILKIT_INLINE void each_thread(const Block& block, const Step& step) const {
    block.each_thread([&](int thread) {
      // Blocks start from both ends, so the slow ones at a border are not the last to finish.
      const index_t half = block.index() / 2, index = block.index() % 2 == 0 ? half : block.count() - 1 - half;
      const index_t number = index * block.threads() + thread;
      if (number >= threads) return;
      const index_t pixel = quotient(number, groups), line = quotient(pixel, per_line);
      step(place{static_cast<int>(number - pixel * groups.value()), pixel - line * per_line.value(), line});
    });
  }

 private:
  static STENCILKIT_INLINE index_t quotient(index_t number, fast_divisor by) {
    return rarely(!fits_int(number)) ? number / by.value() : static_cast<int>(number) / by;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
