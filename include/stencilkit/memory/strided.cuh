// A source and a sink with any strides. plan/layouts.cuh finds a way to run the usual kernels on them.
#pragma once

#include <stencilkit/core/strided_view.cuh>
#include <stencilkit/memory/zip_sink.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct strided_memory {
  static constexpr int channel_axis = 3;

  char* data;
  index_t steps[4];  // in bytes: along x, y, the slices or items, and the channels
  index_t channel_count;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  [[nodiscard]] STENCILKIT_INLINE char* address(index_t x, index_t y, index_t plane = 0) const {
    return data + x * steps[0] + y * steps[1] + plane * steps[2];
  }
};

// Declared is the strided_view's channel count.
template <class Scalar, int Channels, int Declared>
struct strided_reader : strided_memory {
  using scalar = Scalar;
  static constexpr int channels = Channels;
  static constexpr bool in_memory = true;
};

template <class Scalar, int Channels, int Declared>
struct strided_sink : strided_memory {
  using scalar = Scalar;
  static constexpr int channels = Channels, pixel_bytes = sizeof(Scalar) * Channels;

  // Only the kernels that go across channels store here. They give a run of channels, and `at.item` is the first.
  template <class Result, int Count>
  STENCILKIT_INLINE void take(point at, const pixel<Result, 1> (&run)[Count]) const {
    const view_sink<Scalar, 1> to{reinterpret_cast<Scalar*>(address(at.x, at.y)) + at.item, 0};
    if constexpr (Count == 1) to.take({}, run[0]);
    else to.take({}, run);
  }

  [[nodiscard]] STENCILKIT_INLINE strided_sink from(point corner) const {
    strided_sink moved = *this;
    moved.data = address(corner.x, corner.y, corner.z);
    return moved;
  }
  [[nodiscard]] STENCILKIT_INLINE strided_sink on_plane(index_t plane) const { return from({0, 0, plane}); }
};

// This is 0 for what is not strided.
template <class Field>
inline constexpr int declared_channels = 0;
template <class Scalar, int Channels, int Declared>
inline constexpr int declared_channels<strided_reader<Scalar, Channels, Declared>> = Declared;
template <class Scalar, int Channels, int Declared>
inline constexpr int declared_channels<strided_sink<Scalar, Channels, Declared>> = Declared;

template <class T, int Rank, int Channels>
strided_memory memory_of(const strided_view<T, Rank, Channels>& image) {
  return {reinterpret_cast<char*>(const_cast<std::remove_const_t<T>*>(image.data())),
          {image.stride(0), image.stride(1), image.stride(2),
           Channels == 1 ? index_t{sizeof(scalar_of<T>)} : image.channel_stride()},
          image.channels() * channels_of<T>};
}

template <class T, int Channels>
inline constexpr int channels_in_pixel = Channels > 1 ? Channels : channels_of<T>;

template <class T, int Rank, int Channels>
strided_reader<read_as<scalar_of<T>>, channels_in_pixel<T, Channels>, Channels> reader_of(
    const strided_view<T, Rank, Channels>& image) {
  return {memory_of(image)};
}

template <class T, int Rank, int Channels>
strided_sink<scalar_of<T>, channels_in_pixel<T, Channels>, Channels> sink_of(
    const strided_view<T, Rank, Channels>& image) {
  return {memory_of(image)};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
