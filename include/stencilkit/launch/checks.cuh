// Checks on a call's views and borders, made before anything is enqueued.
#pragma once

#include <cmath>
#include <stencilkit/core/border.cuh>
#include <stencilkit/core/view.cuh>

namespace stencilkit::detail {

template <class T, int Rank>
void require_well_formed(const char* name, const view<T, Rank>& image) {
  constexpr index_t pixel_bytes = sizeof(T), alignment = alignof(T), most_bytes = index_t{1} << 60;
  const index_t width = image.width(), height = image.height(), pitch = image.pitch();
  if (width < 0 || height < 0) refuse(name, " is ", size_text(Rank, width, height), ", but no extent may be negative");
  if (image.empty()) return;
  if (image.data() == nullptr) refuse(name, " is ", size_text(Rank, width, height), ", but its pointer is null");
  if (width > most_bytes / pixel_bytes || pitch > most_bytes / height)
    refuse(name, " is ", size_text(Rank, width, height), " with a pitch of ", pitch, " bytes, more than memory holds");
  if (pitch < width * pixel_bytes)
    refuse(name, " has a pitch of ", pitch, " bytes, but its rows of ", width, " pixels take ", width * pixel_bytes);
  if (pitch % alignment != 0)
    refuse(name, " has a pitch of ", pitch, " bytes, but its pixel type is aligned to ", alignment);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(image.data()) % alignment; excess != 0)
    refuse(name, " starts ", excess, " bytes past a multiple of ", alignment, ", the alignment of its pixel type");
}

// The bytes that a view's elements occupy.
struct footprint {
  index_t start, row_bytes, pitch, rows;

  template <class T, int Rank>
  explicit footprint(const view<T, Rank>& image)
      : start(reinterpret_cast<std::intptr_t>(image.data())),
        row_bytes(image.width() * static_cast<index_t>(sizeof(T))),
        pitch(image.pitch()),
        rows(image.empty() ? 0 : image.height()) {}

  [[nodiscard]] index_t end() const { return start + (rows - 1) * pitch + row_bytes; }

  [[nodiscard]] bool touches(index_t first, index_t last) const {
    const index_t row =
        first < start + row_bytes ? 0 : (first - start - row_bytes) / pitch + 1;  // the first to end later
    return row < rows && start + row * pitch < last;
  }
};

inline bool overlap(footprint a, footprint b) {
  if (b.start < a.start) std::swap(a, b);
  if (a.rows == 0 || b.rows == 0 || b.start >= a.end()) return false;
  // With one pitch, each later row of b meets a as its first row does, or less.
  const index_t rows = a.pitch == b.pitch ? 1 : b.rows;
  for (index_t y = 0; y < rows; ++y)
    if (a.touches(b.start + y * b.pitch, b.start + y * b.pitch + b.row_bytes)) return true;
  return false;
}

// A functor of zero reach may work in place, because each thread then writes only what it alone reads.
template <class Src, class Dst>
void require_apart(const Src& src, const Dst& dst, bool zero_reach) {
  const footprint from(src), to(dst);
  const bool same =
      from.start == to.start && from.row_bytes == to.row_bytes && (from.pitch == to.pitch || to.rows == 1);
  if (overlap(from, to) && !(zero_reach && same))
    refuse("src and dst share elements (dst starts ", to.start - from.start,
           " bytes after src); only a functor of zero reach may work in place, with dst exactly src");
}

inline void require_scratch_fits(const view<char, 1>& scratch, index_t needed, const footprint& src,
                                 const footprint& dst) {
  constexpr int alignment = 16;
  if (scratch.width() < needed) refuse("the scratch has ", scratch.width(), " bytes, but the plan needs ", needed);
  require_well_formed("the scratch", scratch);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(scratch.data()) % alignment; excess != 0)
    refuse("the scratch starts ", excess, " bytes past a multiple of ", alignment);
  const footprint used(scratch.crop({0, needed}));
  if (overlap(used, src) || overlap(used, dst))
    refuse("the scratch shares bytes with ", overlap(used, src) ? "src" : "dst");
}

// Rounding or clamping a constant would change results without a word, so an integer image must hold it exactly.
template <class Scalar, int Channels>
void require_constant_fits(const char* name, const border_side& side) {
  if (side.mode() != border_mode::constant) return;
  if (side.channels() != 1 && side.channels() != Channels)
    refuse(name, " has ", side.channels(), " channels, but src has ", Channels);
  if constexpr (std::is_integral_v<Scalar> && sizeof(Scalar) <= 8)
    for (int c = 0; c < side.channels(); ++c)
      if (const auto real = side.value<double>(c);
          side.value<int128>(c) != side.value<Scalar>(c) || real != std::rint(real))
        refuse(name, " is ", real, ", but src holds the integers from ", +limits<Scalar>::min(), " to ",
               +limits<Scalar>::max());
}

}  // namespace stencilkit::detail
