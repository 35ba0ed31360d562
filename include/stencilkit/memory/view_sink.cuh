// The sink that narrows results and stores them.
//
// Each thread works on its own copy of a sink, which has:
//   channels, pixel_bytes   of what it takes; 0 bytes if it stores nothing
//   scalar                  to which it converts a result first, or void if that varies
//   takes_lanes             whether a run may arrive as pairs
//   place()                 for the planner
//   find_scratch(find)      if it may point into scratch memory: see scratch_layout.cuh
//   take(at, pixel)         one result
//   take(at, pixel[N])      a run of results along x, starting where place() is aligned
//   take_scalars(at, first, results[N], width, height)
//                           a block of scalars that starts `first` after pixel `at`, as far as width and height allow
//   take_row<row_store>(at, first, results[N], count)
//                           the same for one row of `count` scalars, at any alignment
//   is_aligned(at)          whether blocks four scalars wide are faster there than narrow ones
//   from(corner)            the sink whose output (0, 0) is this one's `corner`
//   on_plane(plane)         the sink for one slice or item
//   swap_yz()               the sink that has y and z swapped
#pragma once

#include <stencilkit/gpu/shifted_words.cuh>
#include <stencilkit/memory/source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Four ints, each saturated to a byte.
STENCILKIT_INLINE word pack_bytes(int a, int b, int c, int d) {
#ifdef __CUDA_ARCH__
  word high = 0, all = 0;  // NOLINT(misc-const-correctness): the asm writes them
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(all) : "r"(b), "r"(a), "r"(high));
  return all;
#else
  const auto byte = [](int value) { return word{saturate<std::uint8_t>(value)}; };
  return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
#endif
}

// Two ints, each saturated to a Short.
template <class Short>
STENCILKIT_INLINE word pack_shorts(int low, int high) {
#ifdef __CUDA_ARCH__
  word both = 0;  // NOLINT(misc-const-correctness): the asm writes it
  // NOLINTNEXTLINE(bugprone-branch-clone): the instructions differ
  if constexpr (std::is_signed_v<Short>) asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(both) : "r"(high), "r"(low));
  else asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(both) : "r"(high), "r"(low));
  return both;
#else
  const auto half = [](int value) { return word{static_cast<std::uint16_t>(saturate<Short>(value))}; };
  return half(low) | half(high) << 16;
#endif
}

// One instruction rounds both.
template <class Half>
STENCILKIT_INLINE word pack_halves(float low, float high) {
  const float a = within_range_of<Half>(low), b = within_range_of<Half>(high);
  if constexpr (std::is_same_v<Half, __half>) return bit_copy<word>(static_cast<__half2_raw>(__floats2half2_rn(a, b)));
  else return bit_copy<word>(static_cast<__nv_bfloat162_raw>(__floats2bfloat162_rn(a, b)));
}

// As a 16-bit integer, a sign and magnitude orders well enough to be clamped to 0..255.
STENCILKIT_INLINE word clamp_to_bytes(lanes pair) {
#ifdef __CUDA_ARCH__
  return __vimin_s16x2_relu(pair.bits(), 0x00FF00FF);
#else
  const auto byte = [](word half) { return word{saturate<std::uint8_t>(static_cast<std::int16_t>(half))}; };
  return byte(pair.bits()) | byte(pair.bits() >> 16) << 16;
#endif
}

template <class Scalar, int Channels, space Space = space::global>
struct view_sink {
  using scalar = Scalar;
  static constexpr int channels = Channels;
  static constexpr int pixel_bytes = sizeof(Scalar) * Channels;
  static constexpr bool takes_lanes = std::is_same_v<Scalar, std::uint8_t>, only_stores = true;

  Scalar* data;
  index_t pitch, plane_pitch = 0;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  [[nodiscard]] STENCILKIT_INLINE Scalar* address(point at) const {
    return advance_bytes(data, at.y * pitch + at.z * plane_pitch) + at.x * Channels;
  }
  [[nodiscard]] placement place() const {
    return {reinterpret_cast<std::uintptr_t>(data), pitch | plane_pitch, pixel_bytes};
  }

  template <class Result, int N>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N>& result) const {
    static_assert(N == Channels, "stencilkit: dst needs as many channels as the functor gives");
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) address(at)[c] = saturate<Scalar>(result[c]);
  }

  template <class Result, int N, int Count>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N> (&run)[Count]) const {
    word words[Count * pixel_bytes * (std::is_same_v<Result, lanes> ? 2 : 1) / word_bytes] = {};
    pack(words, run);
    store_words<Space, sizeof words>(address(at), words);
  }

  template <class Result, int N, int Count>
  static STENCILKIT_INLINE void pack(word* words, const pixel<Result, N> (&run)[Count]) {
    constexpr int scalars = Count * Channels;
    const auto result = [&](int i) { return run[i / Channels][i % Channels]; };

    if constexpr (std::is_same_v<Result, lanes>) {
      const auto clamped = [&](int i) { return clamp_to_bytes(result(i)); };
      STENCILKIT_UNROLL
      for (int i = 0; i < scalars; i += 4) {
        const word first = clamped(i) + clamped(i + 1) * 256, second = clamped(i + 2) + clamped(i + 3) * 256;
        words[i / 4] = permute_bytes(first, second, 0x5410);
        words[(i + scalars) / 4] = permute_bytes(first, second, 0x7632);
      }
    } else if constexpr (std::is_same_v<Scalar, std::uint8_t>) {
      const auto whole = [&](int i) { return saturate<int>(result(i)); };
      STENCILKIT_UNROLL
      for (int i = 0; i < scalars; i += 4)
        words[i / 4] = pack_bytes(whole(i), whole(i + 1), whole(i + 2), whole(i + 3));
    } else if constexpr (is_half_float<Scalar> && std::is_same_v<Result, float>) {
      STENCILKIT_UNROLL
      for (int i = 0; i < scalars; i += 2) words[i / 2] = pack_halves<Scalar>(result(i), result(i + 1));
    } else if constexpr (is_integer<Scalar> && sizeof(Scalar) == 2) {
      STENCILKIT_UNROLL
      for (int i = 0; i < scalars; i += 2)
        words[i / 2] = pack_shorts<Scalar>(saturate<int>(result(i)), saturate<int>(result(i + 1)));
    } else {
      STENCILKIT_UNROLL
      for (int i = 0; i < scalars; ++i) insert(words, i, saturate<Scalar>(result(i)));
    }
  }

  template <row_store How, class Result, int Count>
  STENCILKIT_INLINE void take_row(point at, int first, const pixel<Result, 1> (&run)[Count], int count) const {
    Scalar* const to = address(at) + first;
    if constexpr (constexpr int bytes = Count * sizeof(Scalar);
                  Count > 1 && sizeof(Scalar) <= 8 && bytes % word_bytes == 0) {
      if (!rarely(count < Count)) {
        word words[bytes / word_bytes] = {};
        view_sink<Scalar, 1>::pack(words, run);
        if constexpr (How == row_store::across_warp)
          return store_across_warp<Scalar, bytes>(to, words, count / unsigned{Count});
        else return store_shifted<Scalar, bytes>(to, words);
      }
    }
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i)
      if (i < count) to[i] = saturate<Scalar>(run[i][0]);
  }

  template <class Result, int Width, int Height>
  STENCILKIT_INLINE void take_scalars(point at, int first, const pixel<Result, Width> (&results)[Height], int width,
                                      int height) const {
    Scalar* to = address(at) + first;
    constexpr int bytes = Width * sizeof(Scalar);
    const bool aligned = Width == 1 || (sizeof(Scalar) <= 8 && bytes % word_bytes == 0 &&
                                        (phase_of(to) | pitch) % access_width(bytes) == 0);
    if (aligned && width >= Width && height >= Height && fits_int(pitch)) {
      const int step = in_scalars<Scalar>(pitch);
      STENCILKIT_UNROLL
      for (int y = 0; y < Height; ++y, to += step) {
        const pixel<Result, Width> run[] = {results[y]};
        if constexpr (Width == 1) *to = saturate<Scalar>(results[y][0]);
        else if constexpr (sizeof(Scalar) <= 8 && bytes % word_bytes == 0)
          view_sink<Scalar, Width>{to, 0}.take({}, run);
      }
    } else {
      store_unaligned(to, results, width, height);
    }
  }

  // Narrow scalars leave in pieces as wide as the address allows.
  template <class Result, int Width, int Height>
  STENCILKIT_INLINE void store_unaligned(Scalar* to, const pixel<Result, Width> (&rows)[Height], int width,
                                         int height) const {
    if constexpr (sizeof(Scalar) < word_bytes && Width * sizeof(Scalar) % word_bytes == 0) {
      if (!rarely(width < Width || height < Height || !fits_int(pitch))) {
        constexpr int bytes = Width * sizeof(Scalar);
        if constexpr (sizeof(Scalar) == 1 && bytes == word_bytes && Space == space::global) {
          word words[Height] = {};
          view_sink<Scalar, Width>::pack(words, rows);
          store_word_column(to, static_cast<int>(pitch), words);
        } else {
          STENCILKIT_UNROLL
          for (int y = 0; y < Height; ++y, to += in_scalars<Scalar>(pitch)) {
            word words[bytes / word_bytes] = {};
            const pixel<Result, Width> run[] = {rows[y]};
            view_sink<Scalar, Width>::pack(words, run);
            store_shifted<Scalar, bytes>(to, words);
          }
        }
        return;
      }
    }
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y, to = advance_bytes(to, pitch)) {
      STENCILKIT_UNROLL
      for (int x = 0; x < Width; ++x)
        if (x < width && y < height) to[x] = saturate<Scalar>(rows[y][x]);
    }
  }

  [[nodiscard]] STENCILKIT_INLINE bool is_aligned(point at) const {
    return (phase_of(address(at)) | pitch) % access_width(4 * sizeof(Scalar)) == 0;
  }

  [[nodiscard]] STENCILKIT_INLINE view_sink from(point corner) const { return {address(corner), pitch, plane_pitch}; }
  [[nodiscard]] view_sink swap_yz() const { return {data, plane_pitch, pitch}; }
  [[nodiscard]] STENCILKIT_INLINE view_sink on_plane(index_t plane) const { return {address({0, 0, plane}), pitch}; }
};

// This gives any sink a run of whole pixels along x, at any alignment.
template <class Sink, class Result, int Count>
STENCILKIT_INLINE void give_shifted(Sink& sink, point at, const Result (&run)[Count]) {
  constexpr int channels = channels_of<Result>;
  static_assert(channels == Sink::channels, "stencilkit: dst needs as many channels as the functor gives");
  pixel<scalar_of<Result>, 1> scalars[Count * channels];
  STENCILKIT_UNROLL
  for (int i = 0; i < Count * channels; ++i) scalars[i][0] = run[i / channels][i % channels];
  sink.template take_row<row_store::by_thread>(at, 0, scalars, Count * channels);
}

// This gives any sink one channel of one pixel.
template <class Sink, class Result>
STENCILKIT_INLINE void give_channel(Sink& sink, point at, [[maybe_unused]] int c, Result result) {
  const pixel<Result, 1> one[] = {{{result}}};
  if constexpr (Sink::channels == 1) sink.take(at, one[0]);
  else sink.take_scalars(at, c, one, 1, 1);
}

template <class T, int Rank>
view_sink<scalar_of<T>, channels_of<T>> sink_of(const view<T, Rank>& image) {
  return {reinterpret_cast<scalar_of<T>*>(image.data()), image.height() > 1 ? image.pitch() : 0,
          image.depth() > 1 ? image.slice_pitch() : 0};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
