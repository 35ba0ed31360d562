// A thread's way down the rows of a source, at any pitch and through any border.
//
//     |  shared memory  |            global memory             | shared memory |
//     [ 0 ][ 1 ]        [ 2 ][ 3 ][ 4 ] ...             [ 29 ] [ 30 ][ 31 ]        a warp's threads
//
// A row is a line of scalars, whatever its channels. Threads whose taps cross the left or right edge read a copy that
// their warp has made through the border. They differ from the others only in their pointer, so one loop serves all.
#pragma once

#include <stencilkit/gpu/shifted_words.cuh>
#include <stencilkit/memory/planar_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A warp copies `scalars` from each of `rows` rows, which start `first` scalars after `corner`. A thread keeps to a
// column, and issues a batch of loads before it waits for the first.
template <class Image>
STENCILKIT_INLINE void copy_edge(char* to, int pitch, int lane, const Image& image, point corner, int first,
                                 int scalars, int rows) {
  using scalar = typename Image::scalar;
  constexpr int batch = 16;
  STENCILKIT_NO_UNROLL
  for (int i = lane; i < scalars; i += warp_threads) {
    const index_t x = corner.x + static_cast<unsigned>(first + i) / Image::channels;
    const auto c = static_cast<int>(static_cast<unsigned>(first + i) % Image::channels);
    const scalar* const column = image.read.address(image.x.resolve(x), 0) + c;
    const bool is_constant = image.x.in_low_constant(x) || image.x.in_high_constant(x);
    const scalar constant = image.x.overlay(scalar{}, c, x);
    STENCILKIT_NO_UNROLL
    for (int top = 0; top < rows; top += batch) {
      const auto row = [&](int y) { return stencilkit::min(top + y, rows - 1); };
      int stored[batch];
      STENCILKIT_UNROLL
      for (int y = 0; y < batch; ++y) stored[y] = static_cast<int>(corner.y) + row(y);
      if (rarely(stored[0] < 0 || stored[batch - 1] >= image.y.size)) {
        STENCILKIT_UNROLL
        for (int& each : stored) each = static_cast<int>(image.y.resolve(each));
      }
      scalar values[batch];
      STENCILKIT_UNROLL
      for (int y = 0; y < batch; ++y)
        values[y] = *advance_bytes(column, index_t{stored[y]} * static_cast<int>(image.read.pitch));
      STENCILKIT_UNROLL
      for (int y = 0; y < batch; ++y)
        reinterpret_cast<scalar*>(to + row(y) * pitch)[i] = is_constant ? constant : values[y];
    }
  }
}

// Rows are asked into the L2 cache this early, which takes no registers.
inline constexpr int rows_ahead = 6;

// A band's rows, with their halo, lie from row `top` of an image.
struct band_rows {
  int top, count;
  tile_span inside;

  STENCILKIT_INLINE band_rows(int first, int rows, index_t image_height)
      : top(first),
        count(rows),
        inside{greatest(-first, 0), stencilkit::min(static_cast<int>(image_height) - first, rows)} {}

  // These are the rows that no step of a row_stream asks for. A copy needs all of them at once.
  STENCILKIT_INLINE void ask_for_first(const char* start, int pitch, bool for_copy) const {
    STENCILKIT_NO_UNROLL
    for (int row = inside.begin; row < (for_copy ? inside.end : stencilkit::min(inside.begin + rows_ahead, inside.end));
         ++row)
      prefetch(start + index_t{row} * pitch);
  }
};

// It yields Count scalars of each row, and loads the next row meanwhile.
template <class Image, int Count>
class row_stream {
  using scalar = typename Image::scalar;

 public:
  static constexpr int scalars = Count, words = ceil_div(Count * int{sizeof(scalar)}, word_bytes);

  // The rows start at scalar `first`. `start` is the address of row 0, in a copy or in the image.
  STENCILKIT_INLINE row_stream(const Image& image, band_rows band, int first, const char* start, int pitch,
                               bool is_copy)
      : image_(image),
        band_(band),
        start_(start),
        pitch_(hide_from_optimizer(pitch)),
        first_(first),
        is_copy_(hide_from_optimizer(int{is_copy})) {
    go_to(0);
    next_.template load<space::writable>(address_);
  }

  // The rows must be taken in order.
  STENCILKIT_INLINE void take_words(word (&aligned)[words], int row) {
    next_.shift_to(aligned);
    if (rarely(row < band_.inside.begin || row + 1 >= band_.inside.end)) {
      put_constant(aligned, hide_from_optimizer(row));
      go_to(stencilkit::min(row + 1, band_.count - 1));
    } else {
      if (is_copy_ == 0 && row + rows_ahead < band_.inside.end) prefetch(address_ + index_t{pitch_} * rows_ahead);
      address_ += pitch_;
    }
    next_.template load<space::writable>(address_);
  }

  template <class Held>
  STENCILKIT_INLINE void take(pixel<Held, 1> (&values)[Count], int row) {
    word aligned[words];
    take_words(aligned, row);
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) values[i][0] = extract_as<Held, scalar>(aligned, i);
  }

 private:
  STENCILKIT_INLINE void go_to(int row) {
    const auto repeated = static_cast<int>(image_.y.resolve(band_.top + row)) - band_.top;
    address_ = start_ + index_t{is_copy_ != 0 ? row : repeated} * pitch_;
  }

  STENCILKIT_INLINE void put_constant(word (&aligned)[words], int row) const {
    const bool is_low = image_.y.in_low_constant(band_.top + row);
    if (!is_low && !image_.y.in_high_constant(band_.top + row)) return;
    const auto& constant = is_low ? image_.y.low_constant : image_.y.high_constant;
    constexpr int period = Image::channels * word_bytes;  // in scalars, of which it is a whole number of words
    STENCILKIT_UNROLL
    for (int i = 0; i < stencilkit::min(period, words * word_bytes / int{sizeof(scalar)}); ++i) {
      scalar value = constant[0];
      STENCILKIT_UNROLL
      for (int c = 1; c < Image::channels; ++c)
        value = (hide_from_optimizer(first_) + i) % Image::channels == c ? constant[c] : value;
      insert(aligned, i, value);
    }
    STENCILKIT_UNROLL
    for (int i = period * int{sizeof(scalar)} / word_bytes; i < words; ++i)
      aligned[i] = aligned[i - period * int{sizeof(scalar)} / word_bytes];
  }

  const Image& image_;
  band_rows band_;
  const char *start_, *address_;
  int pitch_, first_, is_copy_;
  shifted_words<scalar, words> next_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
