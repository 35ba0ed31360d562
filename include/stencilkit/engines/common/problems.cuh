// The planner offers these problems to the engines. If none accepts and none says why, `unserved` is the reason.
//
// Template matching has a problem of its own, in engines/match.
#pragma once

#include <stencilkit/core/element.cuh>
#include <stencilkit/engines/common/engine.cuh>
#include <stencilkit/engines/common/window_traits.cuh>
#include <stencilkit/graph/stages.cuh>
#include <stencilkit/memory/mapped_sink.cuh>
#include <stencilkit/memory/patch_grid.cuh>
#include <stencilkit/memory/texture_reader.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A call with these options and this sink picks its kernel by the image's size. A reduction compiles only the kernels
// for large images.
template <class Options, class Sink>
inline constexpr bool looks_at_size = Options::automatic && !Options::is_cpu && !reduces<Sink>;

// The slices of a volume depend on each other, so they are not a stack of images.
template <class Options, class Input, class... Stages>
inline constexpr bool couples_slices =
    Options::stacks == stack::slices && (Input::has_shifts || ... || reaches_along_z<Stages>);

// A part of a chain may fuse less than the whole could. So a stage enters at most two fused kernels, and compile time
// stays linear.
enum class fusing : unsigned char { nothing, windows, anything };

inline constexpr const char* loops_on_cpu = "on the CPU, each stage has a faster loop of its own";

// These stages are to run in one pass. If Iterated, the pass takes up to `steps` time steps.
template <bool Iterated, fusing Fuse, class Input, class Sink, class... Stages>
struct group_problem {
  static constexpr problem_kind kind = problem_kind::group;
  static constexpr const char* unserved =
      Iterated ? "only a pipeline on the GPU fuses steps" : "the caller chose a strategy or a grid";

  const Input& input;
  const borders& border;
  const Sink& sink;
  const std::tuple<const Stages&...>& stages;
  index_t steps = 1;
};

// One window, whose reach is known at compile time, reads any number of images.
template <int Rank, class Functor, class Sink, class... Sources>
struct window_problem {
  using sink_type = Sink;
  static constexpr problem_kind kind = problem_kind::window;
  static constexpr const char* unserved = "it is for apply, iterate and reduce";
  static constexpr window_traits traits = traits_of_window<Rank, Functor, Sink, Sources...>();
  static constexpr bool has_texture = (is_texture_source<Sources> || ...);

  const output_area& area;
  const Functor& functor;
  const Sink& sink;
  const list<Sources...>& sources;

  // The memory under a pitched texture stands in for it.
  [[nodiscard]] auto sources_in_memory() const {
    return unpack(sources, [](const Sources&... each) { return list_of(from_memory(each)...); });
  }

  [[nodiscard]] auto places() const {
    return unpack(sources, [&](const Sources&... each) { return placements_of(sink, place_of(each)...); });
  }

 private:
  template <class Source>
  static placement place_of(const Source& source) {
    placement place = from_memory(source).place();
    place.fetched = is_texture_source<Source>;
    return place;
  }
};

template <int Rank, class Functor, class Sink, class... Sources>
window_problem<Rank, Functor, Sink, Sources...> window_problem_of(const output_area& area, const Functor& functor,
                                                                  const Sink& sink, const list<Sources...>& sources) {
  return {area, functor, sink, sources};
}

// One window reaches along z, in any number of volumes.
template <class Functor, class Sink, class... Sources>
struct window_3d_problem {
  static constexpr problem_kind kind = problem_kind::window_3d;
  static constexpr const char* unserved = "the window reaches along z";
  static constexpr window_traits traits = traits_of_window<3, Functor, Sink, Sources...>();
  static constexpr bool fits_words = (has_narrow_scalars<Sources, Sink> && ...);

  const output_area& area;
  const Functor& functor;
  const Sink& sink;
  const list<Sources...>& sources;
};

template <class Functor, class Sink, class... Sources>
window_3d_problem(output_area, Functor, Sink, list<Sources...>) -> window_3d_problem<Functor, Sink, Sources...>;

// A bound stage reads this source, and gives width x height outputs to this sink.
template <class Reader, class Sink>
struct stage_io {
  image_source<Reader, radius<0, 0>> source;
  Sink sink;
  index_t width, height;
};

template <class Reader, class Sink>
stage_io<Reader, Sink> io_of(const bordered_image<Reader>& image, point first_centre, const Sink& sink, index_t width,
                             index_t height) {
  return {{image, first_centre}, sink, width, height};
}

// An erosion or a dilation under a mask that the host knows is offered in this form, before it is bound as a fold.
template <extreme Picks, class Reader, class Sink>
struct element_problem {
  using reader = Reader;
  using sink_type = Sink;
  static constexpr problem_kind kind = problem_kind::element;
  static constexpr const char* unserved = "the element does not fit on chip";

  const structuring_element& element;
  const stage_io<Reader, Sink>& io;
};

// A weighted sum is offered in this form, before it is bound, to the one engine that its caller has asked for.
template <class Stage, class Reader, class Sink>
struct asked_problem {
  using stage_type = Stage;
  using reader = Reader;
  using sink_type = Sink;
  static constexpr problem_kind kind = problem_kind::asked;

  const Stage& stage;
  const stage_io<Reader, Sink>& io;
};

// A separable stage may run as two passes: its rows and then its columns, or column sums and then their rows.
// One that leaves a few rows apart runs as one fold along each.
enum class stage_part : unsigned char { whole, rows, columns, rows_of_sums, lone_rows };

// A bound stage of any size reads one image. It is a fold, a pair of folds, or a window that has a stride or whose
// centres leave the image.
template <stage_part Part, class Bound, class Reader, class Sink>
struct stage_problem {
  using bound = Bound;
  using reader = Reader;
  using sink_type = Sink;
  static constexpr problem_kind kind = problem_kind::stage;
  static constexpr const char* unserved = "no tile of this functor fits in shared memory";
  static constexpr stage_part part = Part;
  static constexpr bool is_one_fold = !is_bound_window<Bound> && !is_fold_pair<Bound>;

  // It has two halves, of which each can be a pass.
  template <class Options>
  static constexpr bool separates = Part == stage_part::whole && Options::rank == 2 && is_separable<Bound>;

  const Bound& stage;
  const stage_io<Reader, Sink>& io;
};

template <stage_part Part = stage_part::whole, class Bound, class Reader, class Sink>
stage_problem<Part, Bound, Reader, Sink> stage_problem_of(const Bound& stage, const stage_io<Reader, Sink>& io) {
  return {stage, io};
}

// Such a separable stage is faster along its rows alone, since a pass down the columns would leave most of its threads
// idle. The tiles of a fold that merges are slow at the ends of a row, so they pay only on a long one.
template <class Planner, class Bound, class Io>
bool is_a_few_rows([[maybe_unused]] const Planner& planner, const Bound& stage, const Io& io) {
  if constexpr (is_fold_pair<Bound>) return stage.column.reach.height() == 1 && io.height <= 16;
  else
    return stage.reach.height() == 1 && io.height <= 8 &&
           stencilkit::min(io.width, planner.outputs_per_multiprocessor(io.width)) >= 4096;
}

// The results of the rows beyond this axis are a border too: of its own rows' results, or of one more on each side.
template <class Axis>
bool repeats_row_results(const Axis& y) {
  const auto is_flat = [](border_mode mode) { return mode == border_mode::constant || mode == border_mode::replicate; };
  return !y.has_constant() || (is_flat(y.low) && is_flat(y.high));
}

// Running sums need no kernel for that, as they take rows one by one anyway.
template <class Bound>
constexpr bool needs_kernel_for_few_rows() {
  if constexpr (is_separable<Bound> && !is_fold_pair<Bound>) return !Bound::inverts;
  else return is_fold_pair<Bound>;
}

// A stage of the usual size class is offered in this form first. The rare classes compile no such fast path.
template <bool CentreMayBeOutside, class Bound, class Reader, class Sink>
struct usual_stage_problem : stage_problem<stage_part::whole, Bound, Reader, Sink> {
  static constexpr problem_kind kind = problem_kind::usual_stage;
  static constexpr bool may_unroll = !CentreMayBeOutside && has_narrow_scalars<Reader, Sink>;
};

// A window, or a bound fold or pair, reads gather_sources. If IsRing, its cells lie along the edges.
template <bool IsRing, class Stage, class Sink, class First, class... Rest>
struct gather_problem {
  using stage_type = Stage;
  using sink_type = Sink;
  using first_source = First;
  static constexpr problem_kind kind = problem_kind::gather;
  static constexpr const char* unserved = "the stage has a stride or a dilation that no tile is compiled for";
  static constexpr bool is_ring = IsRing;

  remainder_2d<index_t> cells;
  spacing dilation;
  const Stage& stage;
  const Sink& sink;
  const list<First, Rest...>& sources;
};

template <bool IsRing = false, class Stage, class Sink, class... Sources>
gather_problem<IsRing, Stage, Sink, Sources...> gather_problem_of(const remainder_2d<index_t>& cells, spacing dilation,
                                                                  const Stage& stage, const Sink& sink,
                                                                  const list<Sources...>& sources) {
  return {cells, dilation, stage, sink, sources};
}

// A separable stage is offered in this form first, before it is split into two passes.
template <class Pair, class Sink, class Source>
struct gather_pair_problem : gather_problem<false, Pair, Sink, Source> {
  static constexpr problem_kind kind = problem_kind::gather_pair;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
