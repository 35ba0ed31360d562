// A patch held in registers, as the words that wide loads deliver.
//
//       left_bytes     Width pixels     right_bytes
//     |   . . h h | c c c c c c c c | h h . .   |      one row: c are centres, h is the halo, . is loaded and unused
//
// A functor reads it at constant offsets, so unpacking is straight-line code, and outputs share their common terms.
#pragma once

#include <stencilkit/core/lanes.cuh>
#include <stencilkit/core/patch.cuh>
#include <stencilkit/gpu/shifted_words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// What is loaded for a halo of `bytes`: one narrow access if that covers it, else whole wide ones.
STENCILKIT_INLINE constexpr int padded_halo(int bytes, int access) {
  return round_up(bytes, stencilkit::min(access, bytes <= 4 ? 4 : (bytes <= 8 ? 8 : 16)));
}

template <class Scalar, int Channels, class Reach, int Width, int Height>
class register_patch {
  static constexpr int pixel_bytes = sizeof(Scalar) * Channels;
  static constexpr int body_bytes = Width * pixel_bytes;
  static constexpr int access = access_width(body_bytes);
  static_assert(access >= word_bytes, "stencilkit: a patch is a whole number of words wide");

 public:
  using scalar = Scalar;
  using reach = Reach;
  static constexpr int channels = Channels;
  static constexpr int left_bytes = padded_halo(Reach::left * pixel_bytes, access);
  static constexpr int right_bytes = padded_halo(Reach::right * pixel_bytes, access);

  point origin;

  // With wide loads alone. The padded halo must be readable.
  template <space Space>
  STENCILKIT_INLINE void load(const Scalar* first_centre, index_t pitch) {
    const Scalar* from = advance_bytes(first_centre, -Reach::up * pitch);
    STENCILKIT_UNROLL
    for (auto& row : rows_) {
      load_words<Space, body_bytes>(row + left_words, from);
      load_halo<Space, left_bytes>(row, advance_bytes(from, -left_bytes));
      load_halo<Space, right_bytes>(row + left_words + body_words, advance_bytes(from, body_bytes));
      from = advance_bytes(from, pitch);
    }
  }

  // The same at any alignment. A further word on each side of the padded halo must be readable.
  STENCILKIT_INLINE void load_shifted(const Scalar* first_centre, index_t pitch) {
    STENCILKIT_UNROLL
    for (int y = 0; y < rows; ++y) {
      shifted_words<Scalar, row_words> row;
      row.template load<space::global>(advance_bytes(first_centre, (y - Reach::up) * pitch - left_bytes));
      row.shift_to(rows_[y]);
    }
  }

  // From texels of 16 bytes, of which the patch's row is whole ones. Those round the halo must exist.
  template <class Texture>
  STENCILKIT_INLINE void fetch_chunks(const Texture& texture) {
    constexpr int before = ceil_div(left_words, chunk_words), skipped = before * chunk_words - left_words;
    const auto first = static_cast<int>(origin.x * pixel_bytes / chunk_bytes) - before;
    STENCILKIT_UNROLL
    for (int y = 0; y < rows; ++y) {
      pixel<word, chunk_words> texel{};
      STENCILKIT_UNROLL
      for (int i = skipped; i < skipped + row_words; ++i) {
        if (i == skipped || i % chunk_words == 0)
          texel = texture.chunk(first + i / chunk_words, static_cast<int>(origin.y) - Reach::up + y);
        rows_[y][i - skipped] = texel[i % chunk_words];
      }
    }
  }

  // Two by two pixels of one channel at a time. The halo must lie in the image.
  template <class Texture>
  STENCILKIT_INLINE void fetch_quads(const Texture& texture) {
    const int left = static_cast<int>(origin.x), top = static_cast<int>(origin.y) - Reach::up;
    STENCILKIT_UNROLL
    for (int i = 0; i < rows * row_words; ++i) rows_[i / row_words][i % row_words] = 0;
    STENCILKIT_UNROLL
    for (int y = 0; y < rows; y += 2) {
      STENCILKIT_UNROLL
      for (int x = -Reach::left; x < Width + Reach::right; x += 2) {
        const pixel<Scalar, 4> quad = texture.quad(left + x, top + y);
        STENCILKIT_UNROLL
        for (int i = 0; i < 4; ++i)
          if (x + i % 2 < Width + Reach::right && y + i / 2 < rows)
            insert<Scalar>(rows_[y + i / 2], index_of(x + i % 2, 0), quad[i]);
      }
    }
  }

  // Anywhere in the image: the halo comes pixel by pixel, through the border. So does the body, unless it is WideBody.
  template <bool WideBody, bool CentreMayBeOutside, class Image>
  STENCILKIT_INLINE void gather(const Image& image) {
    const bordered_patch<const Image&, Reach, Width, Height, CentreMayBeOutside> source(image, origin);
    const auto read = [&](int x, int y) { return source.at(x, y); };
    STENCILKIT_UNROLL
    for (int y = -Reach::up; y < Height + Reach::down; ++y) {
      STENCILKIT_UNROLL
      for (word& each : rows_[y + Reach::up]) each = 0;
      if constexpr (WideBody) load_body(rows_[y + Reach::up] + left_words, image.read, source.source_row(y));
      else fill<0, Width>(y, read);
      fill<-Reach::left, 0>(y, read);
      fill<Width, Width + Reach::right>(y, read);
    }
    if constexpr (WideBody) {
      STENCILKIT_UNROLL
      for (int y = -Reach::up; y < Height + Reach::down; ++y) {
        const bool above = y < 0 && image.y.in_low_constant(origin.y + y);
        const bool below = y >= Height && image.y.in_high_constant(origin.y + y);
        if (above || below)
          fill<0, Width>(y, [&](int, int) { return y < 0 ? image.y.low_constant : image.y.high_constant; });
      }
    }
  }

  STENCILKIT_INLINE auto operator()(int x, int y, int c) const {
    return extract<Scalar>(rows_[y + Reach::up], index_of(x, c));
  }

  // Bytes x and x + Width / 2. Pairing across the halves keeps a pair together when a window steps sideways.
  [[nodiscard]] STENCILKIT_INLINE lanes pair(int x, int y, int c) const {
    const int byte = index_of(x, c);
    const word* at = rows_[y + Reach::up] + byte / word_bytes;
    const word two_pairs = permute_bytes(at[0], at[body_words / 2], byte % 4 < 2 ? 0x5410 : 0x7632);
    return lanes::from_bits(byte % 2 == 0 ? two_pairs & 0x00FF00FF : permute_bytes(two_pairs, 0, 0x4341));
  }

 private:
  static constexpr int left_words = left_bytes / word_bytes, body_words = body_bytes / word_bytes;
  static constexpr int row_words = left_words + body_words + right_bytes / word_bytes;
  static constexpr int rows = Reach::up + Height + Reach::down;

  static STENCILKIT_INLINE constexpr int index_of(int x, int c) {
    return left_bytes / static_cast<int>(sizeof(Scalar)) + x * Channels + c;
  }

  template <class Reader>
  STENCILKIT_INLINE void load_body(word* to, const Reader& read, index_t row) const {
    if constexpr (Reader::in_memory) {
      load_words<space::global, body_bytes>(to, read.address(origin.x, row));
    } else {
      const auto first = static_cast<int>(origin.x * pixel_bytes / chunk_bytes);
      pixel<word, chunk_words> texel{};
      STENCILKIT_UNROLL
      for (int i = 0; i < body_words; ++i) {
        if (i % chunk_words == 0) texel = read.chunk(first + i / chunk_words, static_cast<int>(row));
        to[i] = texel[i % chunk_words];
      }
    }
  }

  template <space Space, int Bytes>
  static STENCILKIT_INLINE void load_halo([[maybe_unused]] word* to, [[maybe_unused]] const void* from) {
    if constexpr (Bytes > 0) load_words<Space, Bytes, stencilkit::min(access_width(Bytes), access)>(to, from);
  }

  template <int Begin, int End, class Read>
  STENCILKIT_INLINE void fill(int y, const Read& read) {
    STENCILKIT_UNROLL
    for (int x = Begin; x < End; ++x) {
      const pixel<Scalar, Channels> value = read(x, y);
      STENCILKIT_UNROLL
      for (int c = 0; c < Channels; ++c) insert<Scalar>(rows_[y + Reach::up], index_of(x, c), value[c]);
    }
  }

  word rows_[rows][row_words];
};

// A register patch of bytes, seen as one of half the width that yields lanes.
template <class Patch>
struct paired_patch {
  using scalar = typename Patch::scalar;
  using reach = typename Patch::reach;
  static constexpr int channels = Patch::channels;

  const Patch& patch;

  STENCILKIT_INLINE lanes operator()(int x, int y, int c) const { return patch.pair(x, y, c); }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
