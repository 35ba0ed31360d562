// Every call checks each of its views with this, before it enqueues anything.
#pragma once

#include <stencilkit/core/strided_view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

inline bool spans_too_much(index_t count, index_t step_bytes) {
  constexpr index_t most_bytes = index_t{1} << 58;
  index_t bytes = 0;
  return __builtin_mul_overflow(count, step_bytes, &bytes) || bytes > most_bytes || bytes < -most_bytes;
}

// This makes the checks that no stride has a part in, and returns whether the view has elements.
template <class View>
bool has_elements(argument_name name, const View& image) {
  constexpr index_t alignment = alignof(typename View::element_type);
  if (image.width() < 0 || image.height() < 0 || image.depth() < 0)
    refuse(name, " is ", size_text(image.extent()), ", but no extent may be negative");
  if (image.empty()) return false;
  if (image.data() == nullptr) refuse(name, " is ", size_text(image.extent()), ", but its pointer is null");
  if (const auto excess = reinterpret_cast<std::uintptr_t>(image.data()) % alignment; excess != 0)
    refuse(name, " starts ", excess, " bytes past a multiple of ", alignment, ", the alignment of its pixel type");
  return true;
}

template <class T, int Rank>
void require_well_formed(argument_name name, const view<T, Rank>& image) {
  if (!has_elements(name, image)) return;
  constexpr index_t pixel_bytes = sizeof(T), alignment = alignof(T);
  const index_t width = image.width(), height = image.height(), depth = image.depth(), pitch = image.pitch();
  if (spans_too_much(width, pixel_bytes) || spans_too_much(height, pitch) || spans_too_much(depth, image.slice_pitch()))
    refuse(name, " is ", size_text(image.extent()), " with a pitch of ", pitch, " bytes, more than memory holds");
  if (stencilkit::abs(pitch) < width * pixel_bytes)
    refuse(name, " has a pitch of ", pitch, " bytes, but its rows of ", width, " pixels take ", width * pixel_bytes);
  if (const index_t slice = (height - 1) * stencilkit::abs(pitch) + width * pixel_bytes;
      depth > 1 && stencilkit::abs(image.slice_pitch()) < slice)
    refuse(name, " has slices or items ", image.slice_pitch(), " bytes apart, but each takes ", slice);
  for (const index_t step : {pitch, image.slice_pitch()})
    if (step % alignment != 0)
      refuse(name, " has a pitch of ", step, " bytes, but its pixel type is aligned to ", alignment);
}

template <class T, int Rank, int Channels>
void require_well_formed(argument_name name, const strided_view<T, Rank, Channels>& image) {
  if (image.channels() < 0) refuse(name, " has ", image.channels(), " channels, but the count may not be negative");
  if (!has_elements(name, image)) return;
  const index_t counts[] = {image.width(), image.height(), image.depth(), image.channels()};
  index_t packed_bytes = sizeof(T);
  for (int axis = 0; axis < 4; packed_bytes *= counts[axis++]) {
    const index_t step = axis < 3 ? image.stride(axis) : image.channel_stride();
    if (spans_too_much(counts[axis], step) || spans_too_much(counts[axis], packed_bytes))
      refuse(name, " is ", size_text(image.extent()), " with a stride of ", step, " bytes, more than memory holds");
    if (step % index_t{alignof(T)} != 0)
      refuse(name, " has a stride of ", step, " bytes, but its pixel type is aligned to ", alignof(T));
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
