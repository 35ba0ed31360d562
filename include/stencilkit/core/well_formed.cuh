// Every call checks each of its views with this, before it enqueues anything.
#pragma once

#include <stencilkit/core/view.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, int Rank>
void require_well_formed(argument_name name, const view<T, Rank>& image) {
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

}  // namespace detail
STENCILKIT_END_NAMESPACE
