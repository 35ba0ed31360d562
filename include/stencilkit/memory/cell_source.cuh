// These are the sources and sinks of kernels that give a thread to each cell. They load only the taps in use.
#pragma once

#include <stencilkit/memory/cell_axes.cuh>
#include <stencilkit/memory/strided.cuh>
#include <stencilkit/memory/volume_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, int Channels>
strided_memory steps_of(const memory_reader<Scalar, Channels>& read) {
  return {const_cast<char*>(reinterpret_cast<const char*>(read.data)),
          {sizeof(Scalar) * Channels, read.pitch, read.plane_pitch, sizeof(Scalar)},
          Channels};
}
template <class Scalar, int Channels>
strided_memory steps_of(const view_sink<Scalar, Channels>& sink) {
  return steps_of(memory_reader<Scalar, Channels>{sink.data, sink.pitch, sink.plane_pitch});
}
inline strided_memory steps_of(const strided_memory& memory) { return memory; }

// In 64 bits an address takes a dozen instructions, which on many fields are most of a cell's. In an int it takes
// three.
inline bool has_int_offsets(const strided_memory& memory, extent<3> size, index_t scalar_bytes) {
  constexpr index_t most = limits<int>::max() - (1 << 20);  // a block may hang over the end
  const index_t lengths[] = {size.width, size.height, size.depth, memory.channel_count};
  index_t span = 0;
  for (int axis = 0; axis < 4; ++axis) {
    if (lengths[axis] > most) return false;
    span += (lengths[axis] - 1) * stencilkit::abs(memory.steps[axis] / scalar_bytes);
  }
  return span <= most;
}

// It is a reader, and a sink.
template <class Scalar, int Channels, class Index, bool IsStrided = false>
struct cell_memory {
  using scalar = Scalar;
  static constexpr int channels = Channels, pixel_bytes = sizeof(Scalar) * Channels;

  Scalar* data;
  Index column, row, slice, channel;  // the steps, in scalars

  static cell_memory of(const strided_memory& memory) {
    const auto step = [&](int axis) { return static_cast<Index>(memory.steps[axis] / index_t{sizeof(Scalar)}); };
    return {reinterpret_cast<Scalar*>(memory.data), step(0), step(1), step(2), step(3)};
  }

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(data);
  }

  [[nodiscard]] STENCILKIT_INLINE Index column_step() const { return IsStrided ? column : Channels; }

  STENCILKIT_INLINE Scalar& operator()(cell_index<Index> at, int c) const {
    Scalar* const first = data + (at.z * slice + at.y * row + at.x * column_step());
    return first[IsStrided ? c * channel : c];
  }

  template <class Result, int N>
  STENCILKIT_INLINE void take(point at, const pixel<Result, N>& result) const {
    static_assert(N == Channels, "stencilkit: dst needs as many channels as the functor gives");
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) (*this)(cell_index<Index>::of(at), c) = saturate<Scalar>(result[c]);
  }

  [[nodiscard]] STENCILKIT_INLINE cell_memory on_plane(index_t plane) const {
    return {data + plane * slice, column, row, 0, channel};
  }
};

template <class Memory>
using pixel_in = pixel<typename Memory::scalar, Memory::channels>;

// The window round one cell. If it IsInside, each tap is a constant offset from a row's address.
template <class Memory, class Reach, class Axes, bool IsInside = false>
struct tabled_patch {
  using scalar = typename Memory::scalar;
  using reach = Reach;
  static constexpr int channels = Memory::channels;

  const Memory& memory;
  const side_constants<pixel_in<Memory>>& outside;
  const Axes& axes;
  cell_index<typename Axes::index> centre;
  point origin;

  STENCILKIT_INLINE scalar operator()(int dx, int dy, int dz, int c) const {
    if constexpr (IsInside) return (&memory({centre.x, centre.y + dy, centre.z + dz}, c))[dx * memory.column_step()];
    else return through_borders(dx, dy, dz, c);
  }
  STENCILKIT_INLINE scalar operator()(int dx, int dy, int c) const { return (*this)(dx, dy, 0, c); }

 private:
  [[nodiscard]] STENCILKIT_INLINE scalar through_borders(int dx, int dy, int dz, int c) const {
    constexpr int inside = -Axes::overhang;  // an offset above this may pass the last cell
    const auto x = centre.x + dx, y = centre.y + dy, z = centre.z + dz;
    scalar value = memory(
        {axes.x.resolve(x, dx<0, dx> inside), axes.y.resolve(y, dy<0, dy> inside), axes.z.resolve(z, dz<0, dz> inside)},
        c);
    value = axes.x.overlay(value, x, outside.left[c], outside.right[c], dx<0, dx> inside);
    value = axes.y.overlay(value, y, outside.top[c], outside.bottom[c], dy<0, dy> inside);
    return axes.z.overlay(value, z, outside.front[c], outside.back[c], dz<0, dz> inside);
  }
};

// The loads come before the functor's branches, so they are all in flight together. The compiler drops the unused ones.
template <class Reach, bool IsInside = false, class Memory, class Axes>
STENCILKIT_INLINE auto taps_round(const Memory& memory, const side_constants<pixel_in<Memory>>& outside,
                                  const Axes& axes, cell_index<typename Axes::index> centre, point position) {
  return gathered_if_small<1, 1, 1>(
      tabled_patch<Memory, Reach, Axes, IsInside>{memory, outside, axes, centre, position});
}

template <class Memory, class Reach>
struct cell_source {
  using index = decltype(Memory::row);
  static constexpr int channels = Memory::channels;

  Memory memory;
  side_constants<pixel_in<Memory>> outside;
  point first_centre;  // of output (0, 0, 0)

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(memory);
  }

  template <bool IsInside = false, class Axes>
  [[nodiscard]] STENCILKIT_INLINE auto around(const Axes& axes, point centre) const {
    return taps_round<Reach, IsInside>(memory, outside, axes, cell_index<index>::of(centre), centre);
  }

  [[nodiscard]] STENCILKIT_INLINE pixel_in<Memory> centre_pixel(point output) const {
    pixel_in<Memory> value{};
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) value[c] = memory(cell_index<index>::of(output + first_centre), c);
    return value;
  }

  [[nodiscard]] STENCILKIT_INLINE cell_source on_plane(point step) const {
    const point centre = first_centre + step;
    return {memory.on_plane(centre.z + centre.item), outside, centre};
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
