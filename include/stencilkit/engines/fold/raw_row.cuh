// A row of the source in shared memory, still in the source's type and at the source's alignment.
//
//     . . f f f [ 16 ][ 16 ][ 16 ] f f .     [ 16 ]: chunks that lie wholly in the image
//     |<->| phase                            f: the fringe, which comes a pixel at a time, through the border
//
// Chunks arrive without registers or the L1 cache, so a block can ask for rows long before it needs them.
// Aligning and converting are left to whoever reads the row.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Yields pixels of Held. Every load starts at a multiple of `load_group`.
template <class Scalar, int Channels, class Held>
struct raw_line {
  using value = pixel<Held, Channels>;
  static constexpr axis direction = axis::x;
  static constexpr int pixel_bytes = sizeof(Scalar) * Channels;

  const char* words;
  int phase;  // of the first pixel: in its word if scalars are narrower than one, and else in its chunk

  STENCILKIT_INLINE value operator[](int i) const {
    return convert<Held>(*reinterpret_cast<const pixel<Scalar, Channels>*>(words + phase + i * pixel_bytes));
  }

  [[nodiscard]] STENCILKIT_INLINE raw_line from(int i) const { return {words + i * pixel_bytes, phase}; }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    if constexpr (sizeof(Scalar) > word_bytes) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Count; ++i) to[i] = (*this)[first + i];
    } else {
      word aligned[Count * pixel_bytes / word_bytes];
      if constexpr (sizeof(Scalar) == word_bytes) shift_chunks(aligned, from(first).words);
      else shift_words(aligned, reinterpret_cast<const word*>(from(first).words));
      STENCILKIT_UNROLL
      for (int i = 0; i < Count * Channels; ++i) to[i / Channels][i % Channels] = extract_as<Held, Scalar>(aligned, i);
    }
  }

 private:
  template <int Count>
  STENCILKIT_INLINE void shift_words(word (&aligned)[Count], const word* stored) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i)
      aligned[i] = permute_bytes(stored[i], stored[i + 1], 0x3210 + 0x1111 * static_cast<word>(phase));
  }

  // A warp's runs all start at one place in their chunks, so loads of single words would use only 8 banks.
  template <int Count>
  STENCILKIT_INLINE void shift_chunks(word (&aligned)[Count], const char* chunks) const {
    word stored[Count + chunk_words], by_pairs[Count + 1];
    load_words<space::shared, sizeof stored>(stored, chunks);
    const auto pick = [&](int bit, word low, word high) { return (phase & bit) != 0 ? high : low; };
    STENCILKIT_UNROLL
    for (int i = 0; i <= Count; ++i) by_pairs[i] = pick(2 * word_bytes, stored[i], stored[i + 2]);
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) aligned[i] = pick(word_bytes, by_pairs[i], by_pairs[i + 1]);
  }
};

// One channel of a row of interleaved pixels. It yields scalars of Held.
template <class Scalar, int Channels, class Held = Scalar>
struct channel_line {
  using value = pixel<Held, 1>;
  static constexpr axis direction = axis::x;

  Scalar* start;

  STENCILKIT_INLINE value operator[](int i) const { return convert<Held>(pixel<Scalar, 1>{start[i * Channels]}); }
  [[nodiscard]] STENCILKIT_INLINE channel_line from(int i) const { return {start + i * Channels}; }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) to[i] = (*this)[first + i];
  }

  template <int Count, class Result>
  STENCILKIT_INLINE void store(const Result& result) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) start[i * Channels] = convert<Scalar>(result(i))[0];
  }
};

// Some pixels of one row, and of the rows a multiple of 16 bytes above or below it, which have the same phase.
template <class Image>
class raw_row {
  using scalar = typename Image::scalar;
  static constexpr bool in_memory = decltype(Image::read)::in_memory;
  static constexpr int channels = Image::channels, scalar_bytes = sizeof(scalar), pixel_bytes = scalar_bytes * channels;

 public:
  // The storage needs a chunk more than the pixels take.
  STENCILKIT_INLINE raw_row(const Image& image, point first, int width, char* storage)
      : image_(image), first_(first), storage_(storage) {
    if constexpr (in_memory) address_ = reinterpret_cast<const char*>(image.read.address(first.x, first.y));
    last_ = phase() + width * pixel_bytes;
  }

  // Whether `width` pixels from `x` are whole chunks of the image, at any phase.
  static STENCILKIT_INLINE bool has_no_fringe(const Image& image, index_t x, int width) {
    constexpr int slack = ceil_div(chunk_bytes, pixel_bytes);
    return in_memory && x >= slack && x + width + slack <= image.x.size;
  }

  // `stored_phase` is what start_filling returned.
  template <class Held>
  [[nodiscard]] STENCILKIT_INLINE raw_line<scalar, channels, Held> line(int stored_phase) const {
    const int rest =
        scalar_bytes > word_bytes ? 0 : stored_phase & ((scalar_bytes < word_bytes ? word_bytes : chunk_bytes) - 1);
    return {storage_ + stored_phase - rest, rest};
  }

  template <class Held>
  [[nodiscard]] STENCILKIT_INLINE channel_line<scalar, channels, Held> channel(int stored_phase, int c) const {
    return {reinterpret_cast<scalar*>(storage_ + stored_phase) + c};
  }

  // One of Sharers threads' share of fetching the row that is `down` below the first. It is there after
  // finish_copies(), at the phase that this returns.
  template <int Sharers>
  [[nodiscard]] STENCILKIT_INLINE int start_filling(int down, int sharer, bool inside) const {
    if (inside) {
      copy_chunks<Sharers>(down, sharer * chunk_bytes, last_);
      return phase();
    }
    const index_t row = first_.y + down;
    const raw_row repeated(image_, {first_.x, image_.y.resolve(row)}, (last_ - phase()) / pixel_bytes, storage_);
    repeated.fill_at_edge<Sharers>(row, sharer);
    return repeated.phase();
  }

  // Into the L2 cache.
  template <int Sharers>
  STENCILKIT_INLINE void ask_for([[maybe_unused]] int down, [[maybe_unused]] int sharer) const {
    if constexpr (in_memory) {
      STENCILKIT_NO_UNROLL
      for (int byte = sharer * 64; byte < last_ - phase(); byte += Sharers * 64)
        prefetch(address_ + down * image_.read.pitch + byte);
    }
  }

 private:
  [[nodiscard]] STENCILKIT_INLINE int phase() const { return phase_of(address_); }

  // The first row stands for `row`.
  template <int Sharers>
  STENCILKIT_INLINE void fill_at_edge(index_t row, int sharer) const {
    if (const bool is_low = image_.y.in_low_constant(row); is_low || image_.y.in_high_constant(row)) {
      STENCILKIT_NO_UNROLL
      for (int byte = phase() + sharer * pixel_bytes; byte < last_; byte += Sharers * pixel_bytes)
        *reinterpret_cast<pixel<scalar, channels>*>(storage_ + byte) =
            is_low ? image_.y.low_constant : image_.y.high_constant;
      return;
    }
    const auto place_of = [&](index_t x) {
      return static_cast<int>(clamp<index_t>(phase() + (x - first_.x) * pixel_bytes, 0, round_up(last_, chunk_bytes)));
    };
    const int begin = round_up(place_of(0), chunk_bytes);
    const int end = in_memory ? stencilkit::max(place_of(image_.x.size) & -chunk_bytes, begin) : begin;
    copy_chunks<Sharers>(0, begin + sharer * chunk_bytes, end);
    const auto before = [&](int byte) {
      return static_cast<unsigned>(clamp(byte, phase(), last_) - phase()) / scalar_bytes;
    };
    fill_fringe<Sharers>(sharer, before(begin), before(end));
  }

  // `first` and `end` count bytes of the storage.
  template <int Sharers>
  STENCILKIT_INLINE void copy_chunks([[maybe_unused]] index_t down, [[maybe_unused]] int first,
                                     [[maybe_unused]] int end) const {
    if constexpr (in_memory) {
      constexpr int unrolled = stencilkit::min((Sharers < 4 ? 5 : 3) * scalar_bytes, 10), step = Sharers * chunk_bytes;
      const char* const from = address_ - phase() + down * image_.read.pitch;
      STENCILKIT_NO_UNROLL
      for (; first < end; first += unrolled * step)
        start_copies<unrolled, step>(storage_ + first, from + first, end - first);
    }
  }

  // This fills the scalars up to `left`, and from `right`. A batch is resolved before it is read, so its reads overlap.
  template <int Sharers>
  STENCILKIT_INLINE void fill_fringe(int sharer, unsigned left, unsigned right) const {
    constexpr int batch = pixel_bytes > chunk_bytes ? 2 : 4;
    const unsigned before = ceil_div<unsigned>(left, channels), after = stencilkit::max(right / channels, before);
    const unsigned count = before + static_cast<unsigned>(last_ - phase()) / pixel_bytes - after;
    STENCILKIT_NO_UNROLL
    for (unsigned first = sharer; first < count; first += batch * Sharers) {
      unsigned places[batch];
      index_t columns[batch];
      scalar values[batch][channels];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        const unsigned number = stencilkit::min(first + i * Sharers, count - 1);
        places[i] = number < before ? number : number - before + after;
        columns[i] = first_.x + places[i];
      }
      image_.x.resolve_all(columns);
      const auto each_scalar = [](const auto& step) {
        STENCILKIT_UNROLL
        for (int i = 0; i < batch * channels; ++i) step(i / channels, i % channels);
      };
      each_scalar([&](int i, int c) { values[i][c] = image_.stored(columns[i], first_.y, c); });
      if (image_.x.has_constant())
        each_scalar([&](int i, int c) { values[i][c] = image_.x.overlay(values[i][c], c, first_.x + places[i]); });
      each_scalar([&](int i, int c) {
        const unsigned place = places[i] * channels + c;
        if (first + i * Sharers < count && (channels == 1 || place < left || place >= right))
          reinterpret_cast<scalar*>(storage_ + phase())[place] = values[i][c];
      });
    }
  }

  const Image& image_;
  point first_;
  char* storage_;
  const char* address_ = nullptr;  // of the first pixel, were the image endless
  int last_ = 0;                   // where the pixels end in the storage
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
