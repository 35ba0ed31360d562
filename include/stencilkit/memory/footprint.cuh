// These find out whether two views share bytes, whatever their pitches.
#pragma once

#include <stencilkit/core/array_ref.cuh>
#include <stencilkit/core/view.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The bytes that a view's elements occupy.
struct footprint {
  index_t start, row_bytes, pitch, rows, slice_pitch, slices;

  template <class T, int Rank>
  explicit footprint(const view<T, Rank>& image)
      : start(reinterpret_cast<std::intptr_t>(image.data())),
        row_bytes(image.width() * static_cast<index_t>(sizeof(T))),
        pitch(image.pitch()),
        rows(image.empty() ? 0 : image.height()),
        slice_pitch(image.slice_pitch()),
        slices(image.depth()) {}

  [[nodiscard]] index_t end() const { return start + (slices - 1) * slice_pitch + (rows - 1) * pitch + row_bytes; }

  [[nodiscard]] footprint slice(index_t z) const {
    footprint one = *this;
    one.start += z * slice_pitch;
    one.slices = 1;
    return one;
  }

  // For one slice.
  [[nodiscard]] bool touches(index_t first, index_t last) const {
    const index_t row =
        first < start + row_bytes ? 0 : (first - start - row_bytes) / pitch + 1;  // the first to end later
    return row < rows && start + row * pitch < last;
  }

  friend bool operator==(const footprint& a, const footprint& b) {
    return a.start == b.start && a.row_bytes == b.row_bytes && a.rows == b.rows && a.slices == b.slices &&
           (a.pitch == b.pitch || a.rows == 1) && (a.slice_pitch == b.slice_pitch || a.slices == 1);
  }
};

[[gnu::cold, gnu::noinline]] inline bool slices_overlap(footprint a, footprint b) {
  if (b.start < a.start) std::swap(a, b);
  if (b.start >= a.end()) return false;
  // With one pitch, each later row of b meets a as its first row does, or less.
  const index_t rows = a.pitch == b.pitch ? 1 : b.rows;
  for (index_t y = 0; y < rows; ++y)
    if (a.touches(b.start + y * b.pitch, b.start + y * b.pitch + b.row_bytes)) return true;
  return false;
}

// Slices follow each other in memory, so the two lists are merged.
inline bool overlap(const footprint& a, const footprint& b) {
  if (a.rows == 0 || b.rows == 0 || b.start >= a.end() || a.start >= b.end()) return false;
  for (index_t i = 0, j = 0; i < a.slices && j < b.slices; ++(a.slice(i).end() < b.slice(j).end() ? i : j))
    if (slices_overlap(a.slice(i), b.slice(j))) return true;
  return false;
}

inline bool overlap(array_ref<footprint> fields, const footprint& other) {
  for (const footprint& each : fields)  // NOLINT(readability-use-anyofallof): <algorithm> would slow every build
    if (overlap(each, other)) return true;
  return false;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
