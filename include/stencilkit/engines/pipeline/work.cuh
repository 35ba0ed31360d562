// What a pipeline's kernel is told. It has axes of its own, so that one body serves images and volumes:
//
//     x        along a row of threads, which in an image is one warp
//     rows     from one row of threads to the next: y in a volume, and a single row in an image
//     levels   the way that a block marches: z in a volume, and y in an image
#pragma once

#include <stencilkit/core/functor.cuh>
#include <stencilkit/memory/patch_grid.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A number for each of those axes. The planner sees to it that they fit in an int.
template <class T>
struct per_direction {
  T x, rows, levels;
};
using pipeline_coord = per_direction<int>;

inline constexpr int longest_axis = 1 << 29, far_away = 1 << 30;

template <class T>
STENCILKIT_INLINE constexpr per_direction<T> directed(bool is_3d, T x, T y, T z, T none) {
  return {x, is_3d ? y : none, is_3d ? z : y};
}

constexpr pipeline_coord farther(pipeline_coord a, pipeline_coord b) {
  return {greatest(a.x, b.x), greatest(a.rows, b.rows), greatest(a.levels, b.levels)};
}

STENCILKIT_INLINE constexpr point point_at(bool is_3d, pipeline_coord at) {
  return {at.x, is_3d ? at.rows : at.levels, is_3d ? at.levels : 0};
}

STENCILKIT_INLINE int within(int index, int first, int end) {
  return stencilkit::min(stencilkit::max(index, first), end - 1);
}

// A mirror needs as much of the image on this side of an edge as the reach has on the other.
STENCILKIT_INLINE constexpr pipeline_coord radii_of(bool is_3d, margins reach) {
  return directed(is_3d, greatest(reach.left, reach.right), greatest(reach.up, reach.down),
                  greatest(reach.front, reach.back), 0);
}

// It is longer than twice the halo, so no index that matters crosses it twice. Its borders are numbers, which the
// kernel applies without a branch.
class pipeline_axis {
 public:
  int size = 1;

  pipeline_axis() = default;
  pipeline_axis(int length, border_mode low, border_mode high)
      : size(length),
        period_(low == border_mode::wrap ? length : 0),
        low_(low, 0, -1),
        high_(high, length - 1, 1),
        constant_below_(low == border_mode::constant ? 0 : -far_away),
        constant_from_(high == border_mode::constant ? length : far_away) {}

  [[nodiscard]] STENCILKIT_INLINE bool wraps() const { return period_ != 0; }

  // Where a cell is loaded from. Other borders than wrap are applied later, at each stage.
  [[nodiscard]] STENCILKIT_INLINE int stored(int index) const {
    const int turns = static_cast<int>(index < 0) - static_cast<int>(index >= size);
    return within(index + turns * period_, 0, size);
  }

  // The cell whose value stands for `index`.
  [[nodiscard]] STENCILKIT_INLINE int mirrored(int index) const {
    const int before = low_.offset + low_.slope * index, after = high_.offset + high_.slope * index;
    const int outside = index < 0 ? before : after;
    return static_cast<unsigned>(index) < static_cast<unsigned>(size) ? index : outside;
  }

  // Whether a mirror stands between two of `count` cells.
  [[nodiscard]] STENCILKIT_INLINE bool mirrors_within(int first, int count) const {
    return (low_.slope != 1 && first < 0 && first + count > 0) ||
           (high_.slope != 1 && first < size && first + count > size);
  }

  template <class Value>
  [[nodiscard]] STENCILKIT_INLINE Value overlay(Value value, int index, Value before, Value after) const {
    value = index < constant_from_ ? value : after;
    return index < constant_below_ ? before : value;
  }

 private:
  struct mirror {
    int offset = 0, slope = 1;

    mirror() = default;
    mirror(border_mode mode, int edge, int outward) {
      if (mode != border_mode::replicate && mode != border_mode::reflect && mode != border_mode::reflect_101) return;
      slope = mode == border_mode::replicate ? 0 : -1;
      offset = edge - slope * edge + (mode == border_mode::reflect ? outward : 0);
    }
  };

  int period_ = 0;
  mirror low_, high_;
  int constant_below_ = -far_away, constant_from_ = far_away;
};

// A window sets this if it stands for several stages, which take turns.
template <class Functor>
inline constexpr int stages_in_step = 1;

// A window sets this if it reads some channels only at the centre.
template <class Functor>
inline constexpr int unshared_channels = 0;

enum class stage_role : unsigned char { stage, row, column };

// A window, or half of a separable one. It passes on Passed, or its own results if that is void.
template <class Functor, class Input, class Passed, stage_role Role>
struct fused_stage {
  using functor_type = Functor;
  using scalar = scalar_of<Input>;
  using passed = Passed;
  using value = pixel<widened<scalar>, channels_of<Input>>;
  using reach = reach_for<Functor, 0>;
  // Constants stand in for a stage's input, not for its row sums.
  static constexpr bool takes_constants =
      Role == stage_role::row || (Role == stage_role::stage && !is_centre_only<reach>);
  // Without a reach it may work in place, where a block cannot run twice.
  static constexpr bool runs_quick = has_quick_form<Functor> && !is_integer<scalar> && !is_centre_only<reach>;
  static constexpr bool may_copy = Role == stage_role::stage && !std::is_void_v<Passed>;

  Functor functor;
  per_direction<value> low_constant, high_constant;
  pipeline_coord corner;      // of the image that it reads
  pipeline_coord first, end;  // of the outputs that it computes; far_away on a side where it computes all

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(functor);
  }
};

enum class block_kind : unsigned char {
  plain,    // it meets no edge, its rows are aligned or its kernel shifts them, and it takes every step
  shifted,  // it is plain, but shifts its rows in a kernel for time steps, which otherwise does not
  loose,    // it meets no edge
  at_edge,
  careful  // as at_edge, for a second run after the quick form of a stage has given a suspect result
};

struct pipeline_work {
  per_direction<pipeline_axis> axes;
  pipeline_coord first, end;    // of the outputs, in the source
  int first_column, first_row;  // that the first block gives. The cells of a thread are aligned.
  pipeline_coord halo, useful;  // of a block's cells
  int strips;                   // along x
  int lanes, lanes_inverse;     // the threads in a row of a volume's block, and 2^16 / that, rounded up
  remainder_2d<int> units;      // strips (and then rows) by bands of levels; those in the hole meet no edge
  // The hole is cut afresh, as its blocks are faster: into tall bands, and then short ones that fill the last gaps.
  int tall_bands, tall_levels, short_levels;
  int steps;  // times through the stages
  bool wide_loads, wide_stores, has_constant, has_fixed;
  block_kind inner_kind;  // of the blocks in the hole
  bool may_be_in_place;   // as a fold has one tap. A block then cannot run twice, so it skips the quick forms.
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
