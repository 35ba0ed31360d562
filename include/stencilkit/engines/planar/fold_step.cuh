// A fold of any size on a planar tile. A thread takes a run of outputs along the axis of its taps.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/planar/step.cuh>
#include <stencilkit/engines/planar/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A fold_run reads this. Its values are Planes channels of one pixel, or else Columns neighbours of one channel.
template <axis Axis, class Held, class Tile, int Planes, int Columns>
struct planar_line {
  using value = pixel<Held, Planes * Columns>;
  static constexpr axis direction = Axis;

  Tile start;

  [[nodiscard]] STENCILKIT_INLINE planar_line from(int i) const {
    return {Axis == axis::x ? start.from(i, 0) : start.from(0, i)};
  }

  STENCILKIT_INLINE value operator[](int i) const {
    value one{};
    STENCILKIT_UNROLL
    for (int c = 0; c < Planes * Columns; ++c)
      one[c] = static_cast<Held>(widen(from(i).start(c % Columns, 0, c / Columns)));
    return one;
  }

  template <int Count>
  STENCILKIT_INLINE void load(value* to, int first) const {
    constexpr int along = Axis == axis::x ? load_group : 1;
    STENCILKIT_UNROLL
    for (int i = 0; i < Count * Planes; i += along) {
      const int place = i % Count, plane = i / Count;
      widened<typename Tile::scalar> run[along * Columns];
      from(first + place).start.load(run, 0, 0, plane);
      STENCILKIT_UNROLL
      for (int j = 0; j < along * Columns; ++j)
        to[place + j / Columns][plane + j % Columns] = static_cast<Held>(run[j]);
    }
  }
};

// Part is a whole fold, or the rows or columns of a separable one. Runs beyond the image are computed too, and dropped.
template <class Fold, stage_part Part, bool IsFirst = false>
struct fold_step {
  // A dense fold reads each row many times, so the source is converted once, as it is loaded.
  using held = std::conditional_t<Part == stage_part::whole && IsFirst, typename Fold::held, typename Fold::scalar>;
  using result = typename Fold::result;
  static constexpr bool lanes_go_down = Part != stage_part::columns, takes_partial_patches = false;
  static constexpr int channels = Fold::channels, stride = 1, planes = Fold::whole_pixel ? channels : 1;
  static constexpr planar_tuning::patch shape =
      planar_tuning::fold_patch(lanes_go_down, Fold::whole_pixel,
                                greatest(int{sizeof(typename Fold::held)} * planes, int{sizeof(typename Fold::sum)}));
  static constexpr int width = shape.width, height = shape.height, rows_read_ahead = lanes_go_down ? 1 : load_group;

  Fold stage;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(stage);
  }

  template <bool IsLast, class Block, class Input, class Output, class Image>
  STENCILKIT_INLINE void run(const Block& block, fast_divisor lanes, Input input, const Output& output,
                             tile_extent size, const Image& /*image*/, point /*first*/) const {
    constexpr int turns = channels / planes;
    const int tasks = (lanes_go_down ? size.width / width : size.height / height) * turns * lanes.value();
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int task = thread; task < tasks; task += block.threads()) {
        const auto rest = static_cast<unsigned>(task / lanes);
        const int lane = task % lanes, along = static_cast<int>(rest / turns), c = static_cast<int>(rest % turns);
        const int x = (lanes_go_down ? along : lane) * width, y = (lanes_go_down ? lane : along) * height;
        if (x < size.width && y < size.height) run_patch(input.from(x, y, c), output, x, y, c);
      }
    });
  }

 private:
  template <class Input, class Output>
  STENCILKIT_INLINE void run_patch(Input first_tap, const Output& output, int x, int y, int c) const {
    constexpr int columns = lanes_go_down ? 1 : width, length = lanes_go_down ? width : height;
    using line = planar_line<lanes_go_down ? axis::x : axis::y, typename Fold::held, Input, planes, columns>;
    const margins reach = stage.reach;
    fold_run<Fold, length, planes * columns> run;
    if constexpr (Part == stage_part::whole) {
      const Input centre = first_tap.from(reach.left, reach.up);
      run.init(stage, line{centre});
      tap first{-reach.left, -reach.up, 0};
      STENCILKIT_NO_UNROLL
      for (; first.dy <= reach.down; ++first.dy, first.index += reach.width())
        run.add_taps(stage, line{first_tap.from(0, reach.up + first.dy)}, first, reach.width());
      run.redo_suspects(stage, [&](int i, int dx, int dy) { return line{centre.from(dx, dy)}[i]; });
    } else {
      run.add_all(stage, line{first_tap});
    }

    decltype(run.result(stage, 0)) results[length];
    STENCILKIT_UNROLL
    for (int i = 0; i < length; ++i) results[i] = run.result(stage, i);
    constexpr int made = Fold::whole_pixel ? channels_of<result> : 1;
    STENCILKIT_UNROLL
    for (int i = 0; i < made * height; ++i) {
      const int plane = i % made, row = i / made;
      output.template store<width>(x, y + row, c + plane, [&](int column) {
        return lanes_go_down ? results[column][plane] : results[row][plane + column];
      });
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
