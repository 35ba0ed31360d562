// A thread computes a window for a group of channels, in a few rows of one column.
#pragma once

#include <stencilkit/core/separable.cuh>
#include <stencilkit/engines/channels/groups.cuh>
#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/slow_path.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This patch is one channel of an image. read(x, y) gives its samples.
template <class Source, class Read>
struct channel_patch {
  using scalar = typename Source::scalar;
  using reach = typename Source::reach;
  static constexpr int channels = 1;

  const Read& read;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int /*c*/) const { return read(x, y); }
};

template <class Source, class Functor, class Read>
STENCILKIT_INLINE auto evaluate_channel(const Functor& functor, const Read& read, point centre, int channel) {
  return to_pixel(functor(window<channel_patch<Source, Read>, is_whole_pixel<Functor>>({read, centre}, 0, 0, channel)));
}

// This is out of line for the reason that evaluate_carefully is.
template <class Functor, class Source>
static __host__ __device__ __noinline__ auto evaluate_channel_carefully(const Functor& functor, const Source source,
                                                                        point centre, int channel) {
  using reach = typename Source::reach;
  typename Source::scalar values[reach::height][reach::width];
  STENCILKIT_NO_UNROLL
  for (int i = 0; i < reach::width * reach::height; ++i)
    values[i / reach::width][i % reach::width] =
        source.at(centre, i % reach::width - reach::left, i / reach::width - reach::up, channel);
  return evaluate_channel<Source>(
      functor, [&](int x, int y) { return values[y + reach::up][x + reach::left]; }, centre, channel);
}

struct channel_windows_work {
  channels_grid grid;
  index_t height;
};

// With several Rows, the stride and the dilation are 1. The last thread of a column may have fewer outputs.
template <int Count, int Rows>
struct channel_windows_kernel {
  static constexpr launch_bounds bounds{usual_threads, 4};

  template <class Block, class Functor, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const channel_windows_work& work, const Functor& functor,
                                    Sink& sink, const Source& source) {
    work.grid.each_thread(block, [&](const channels_grid::place& mine) {
      // NOLINTNEXTLINE(misc-const-correctness): with several rows, the last thread steps it
      point first(mine.in_line, mine.line * Rows, 0, mine.group * Count);
      if (Rows == 1 || first.y + Rows <= work.height) {
        compute<Rows>(first, functor, sink, source);
      } else if constexpr (Rows > 1) {
        STENCILKIT_NO_UNROLL
        for (; first.y < work.height; ++first.y) compute<1>(first, functor, sink, source);
      }
    });
  }

 private:
  // It goes channel by channel, so each sample is converted once and soon frees its register.
  template <int Height, class Functor, class Sink, class Source>
  static STENCILKIT_INLINE void compute(point first, const Functor& functor, Sink& sink, const Source& source) {
    using reach = typename Source::reach;
    const auto channel = static_cast<int>(first.item);
    const point corner = source.centre(first.x, first.y);
    channel_group<typename Source::scalar, Count> taps[reach::height + Height - 1][reach::width] = {};
    load(taps, source, corner, channel);

    const auto result = [&](const auto& form, int row, int c) {
      const auto read = [&](int x, int y) { return taps[row + reach::up + y][reach::left + x][c]; };
      return evaluate_channel<Source>(form, read, corner + point(0, row), channel + c);
    };
    decltype(result(functor, 0, 0)) results[Height][Count];
    STENCILKIT_UNROLL
    for (int i = 0; i < Count * Height; ++i) {
      if constexpr (needs_checking<Functor, Source>)
        results[i % Height][i / Height] = result(quick_form_of(functor), i % Height, i / Height);
      else results[i % Height][i / Height] = result(functor, i % Height, i / Height);
    }

    unsigned suspects = 0;  // NOLINT(misc-const-correctness): only floats have any
    STENCILKIT_UNROLL
    for (int row = 0; row < Height; ++row) {
      if constexpr (needs_checking<Functor, Source>) suspects |= is_suspect(results[row]) ? 1U << row : 0;
      if ((suspects >> row & 1) == 0) sink.take(first + point(0, row), results[row]);
    }
    if constexpr (needs_checking<Functor, Source>) {
      STENCILKIT_NO_UNROLL
      for (; rarely(suspects != 0); suspects &= suspects - 1) {
        const point down(0, lowest_bit(suspects));
        change_in_a_loop(results[0], [&](int c, const auto& /*suspect*/) {
          return evaluate_channel_carefully(functor, source, corner + down, channel + c);
        });
        sink.take(first + down, results[0]);
      }
    }
  }

  // All the indices are resolved before the first load, so the loads are in flight together.
  template <class Group, int Height, int Width, class Source>
  static STENCILKIT_INLINE void load(Group (&taps)[Height][Width], const Source& source, point corner, int channel) {
    using reach = typename Source::reach;
    const spacing dilation = Rows == 1 ? source.dilation : spacing{};
    const auto column = [&](int x) { return corner.x + (x - reach::left) * dilation.x; };
    const auto row = [&](int y) { return corner.y + (y - reach::up) * dilation.y; };
    index_t columns[Width], rows[Height];
    STENCILKIT_UNROLL
    for (int x = 0; x < Width; ++x) columns[x] = column(x);
    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y) rows[y] = row(y);
    const bool crosses_x = columns[0] < 0 || columns[Width - 1] >= source.x.size;
    const bool crosses_y = rows[0] < 0 || rows[Height - 1] >= source.y.size;
    if (crosses_x) source.x.resolve_all(columns);
    if (crosses_y) source.y.resolve_all(rows);

    STENCILKIT_UNROLL
    for (int y = 0; y < Height; ++y) {
      const char* const start =
          hide_from_optimizer(source.memory.address(0, rows[y]) + channel * index_t{sizeof(typename Source::scalar)});
      STENCILKIT_UNROLL
      for (int x = 0; x < Width; ++x) taps[y][x].load(start + columns[x] * source.memory.steps[0]);
    }
    if ((crosses_x && source.x.has_constant()) || (crosses_y && source.y.has_constant())) {
      STENCILKIT_UNROLL
      for (int i = 0; i < Width * Height; ++i)
        if (source.is_constant(column(i % Width), row(i / Width)))
          taps[i / Width][i % Width].fill(source.overlay({}, column(i % Width), row(i / Width)));
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
