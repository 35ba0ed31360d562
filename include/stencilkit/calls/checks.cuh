// Checks on a call's views and borders, made before anything is enqueued.
#pragma once

#include <array>
#include <cmath>
#include <stencilkit/core/border.cuh>
#include <stencilkit/core/view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, int Rank>
void require_well_formed(const char* name, const view<T, Rank>& image) {
  constexpr index_t pixel_bytes = sizeof(T), alignment = alignof(T), most_bytes = index_t{1} << 60;
  const index_t width = image.width(), height = image.height(), depth = image.depth(), pitch = image.pitch();
  const auto size = [&] { return size_text(image.extent()); };
  if (width < 0 || height < 0 || depth < 0) refuse(name, " is ", size(), ", but no extent may be negative");
  if (image.empty()) return;
  if (image.data() == nullptr) refuse(name, " is ", size(), ", but its pointer is null");
  if (width > most_bytes / pixel_bytes || pitch > most_bytes / height || image.slice_pitch() > most_bytes / depth)
    refuse(name, " is ", size(), " with a pitch of ", pitch, " bytes, more than memory holds");
  if (pitch < width * pixel_bytes)
    refuse(name, " has a pitch of ", pitch, " bytes, but its rows of ", width, " pixels take ", width * pixel_bytes);
  if (const index_t slice = (height - 1) * pitch + width * pixel_bytes; depth > 1 && image.slice_pitch() < slice)
    refuse(name, " has slices or items ", image.slice_pitch(), " bytes apart, but each takes ", slice);
  for (const index_t step : {pitch, image.slice_pitch()})
    if (step % alignment != 0)
      refuse(name, " has a pitch of ", step, " bytes, but its pixel type is aligned to ", alignment);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(image.data()) % alignment; excess != 0)
    refuse(name, " starts ", excess, " bytes past a multiple of ", alignment, ", the alignment of its pixel type");
}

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

inline bool slices_overlap(footprint a, footprint b) {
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

// Those of several fields. It refers to the array.
class footprints {
 public:
  footprints() = default;
  template <std::size_t Count>
  footprints(const std::array<footprint, Count>& all) : first_(all.data()), count_(Count) {}

  [[nodiscard]] bool meet(const footprint& other) const {
    for (const footprint* each = first_; each != first_ + count_; ++each)
      if (overlap(*each, other)) return true;
    return false;
  }

 private:
  const footprint* first_ = nullptr;
  std::size_t count_ = 0;
};

inline void require_scratch_fits(const view<char, 1>& scratch, index_t needed, footprints src, footprints dst) {
  constexpr int alignment = 16;
  if (scratch.width() < needed) refuse("the scratch has ", scratch.width(), " bytes, but the plan needs ", needed);
  require_well_formed("the scratch", scratch);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(scratch.data()) % alignment; excess != 0)
    refuse("the scratch starts ", excess, " bytes past a multiple of ", alignment);
  const footprint used(scratch.crop({0, needed}));
  if (src.meet(used) || dst.meet(used)) refuse("the scratch shares bytes with ", src.meet(used) ? "src" : "dst");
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

}  // namespace detail
STENCILKIT_END_NAMESPACE
