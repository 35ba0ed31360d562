// These engines run a window with the patch kernel, which needs no shared memory.
#pragma once

#include <stencilkit/engines/common/patch_layout.cuh>
#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/patch/patch_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The planner can pick these shapes for a window.
template <class Problem, bool AnyGrid, bool BySize = false>
struct patch_shapes {
  static constexpr window_traits traits = Problem::traits;
  static constexpr patch_shape usual = patch_tuning::for_grid(patch_tuning::usual(traits), traits, AnyGrid);
  static constexpr patch_shape shorter = patch_tuning::for_grid(patch_tuning::shorter(traits), traits, AnyGrid);
  static constexpr patch_shape column = patch_tuning::for_grid(patch_tuning::column(traits), traits, AnyGrid);
  static constexpr size_limits up_to = BySize ? patch_tuning::by_size(traits) : size_limits{};
};

inline constexpr const char* fits_and_is_aligned = "the window fits in registers and the rows are aligned";

// Wide loads feed the patches. On a small image, narrow ones may too.
struct patch_engine {
  static constexpr const char* name = "patch";

  template <class Options>
  static constexpr bool is_allowed = Options::allows(strategy_kind::grid_stride) && !Options::has_shape;

  template <class Options, class Problem>
  using shapes_for = patch_shapes<Problem, Options::any_grid, looks_at_size<Options, typename Problem::sink_type>>;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using shapes = shapes_for<Options, Problem>;
    if (shapes::up_to.columns == size_limits::always) return fit::always();
    return shapes::usual.in_registers || has_columns(shapes::up_to) ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using shapes = shapes_for<typename Planner::options, Problem>;
    const auto places = problem.places();
    const bool aligned = aligned_column(places, shapes::usual.patch_width).has_value();
    const index_t outputs = planner.outputs_per_multiprocessor(problem.area.width * problem.area.height);
    const choice chosen = choose(shapes::usual, shapes::shorter, shapes::column, shapes::up_to, aligned, outputs);
    if (chosen.kernel == which::none) return verdict::declined();

    const auto pass = lay_out_patches(problem.area, places, strategy_kind::grid_stride, chosen.shape.described(),
                                      Planner::reason_or(chosen.reason));
    const auto sources = problem.sources_in_memory();
    constexpr bool has_patches = shapes::up_to.aligned_columns != size_limits::always;
    if constexpr (has_patches && shapes::usual.in_registers)
      if (chosen.kernel == which::usual)
        planner.template add<patch_kernel_for<shapes::usual>>(pass, problem.functor, problem.sink, sources);
    if constexpr (has_patches && shapes::up_to.short_patches != size_limits::never)
      if (chosen.kernel == which::shorter)
        planner.template add<patch_kernel_for<shapes::shorter>>(pass, problem.functor, problem.sink, sources);
    if constexpr (has_columns(shapes::up_to))
      if (chosen.kernel == which::column)
        planner.template add<patch_kernel_for<shapes::column>>(pass, problem.functor, problem.sink, sources);
    return verdict::accepted();
  }

 private:
  enum class which : unsigned char { none, usual, shorter, column };

  struct choice {
    which kernel;
    patch_shape shape;
    const char* reason;
  };

  static constexpr bool has_columns(const size_limits& up_to) {
    return up_to.aligned_pixels != size_limits::never || up_to.columns != size_limits::never;
  }

  // The first rule that applies decides. `outputs` counts those of one multiprocessor.
  static choice choose(const patch_shape& usual, const patch_shape& shorter, const patch_shape& column,
                       const size_limits& up_to, bool aligned, index_t outputs) {
    // Every patch kernel can compute single pixels, and the one for columns is the shortest.
    if (outputs <= (aligned ? up_to.aligned_pixels : up_to.unaligned_pixels))
      return {which::column, {1, 1, false}, "the image is so small that each pixel gets a thread"};
    if (!aligned && outputs <= up_to.columns)
      return {which::column, column, "the rows are not aligned, and narrow accesses cost less than a tile"};
    if (outputs <= up_to.aligned_columns)
      return {which::column, column, "narrow accesses coalesce better than wide ones on pixels of three channels"};
    if (!aligned || !usual.in_registers) return {};
    if (outputs <= up_to.short_patches)
      return {which::shorter, shorter, "the image is small, and short patches keep more threads busy"};
    return {which::usual, usual, fits_and_is_aligned};
  }
};

// A thread reads a column of outputs tap by tap. That serves any window at any alignment, so it is listed last.
template <bool IsOnlyChoice = false>
struct column_engine {
  static constexpr const char* name = "column";

  template <class Options>
  static constexpr bool is_allowed = patch_engine::is_allowed<Options>;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using shapes = patch_shapes<Problem, Planner::any_grid>;
    const auto pass = lay_out_patches(
        problem.area, problem.places(), strategy_kind::grid_stride, shapes::column.described(),
        Planner::reason_or(IsOnlyChoice ? "it compiles fastest" : "the reach is too wide for shared memory"));
    planner.template add<patch_kernel_for<shapes::column>>(pass, problem.functor, problem.sink,
                                                           problem.sources_in_memory());
    return verdict::accepted();
  }
};

// The caller has fixed the patch or the block, so one kernel is compiled.
struct shaped_patch_engine {
  static constexpr const char* name = "patch";

  template <class Options>
  static constexpr bool is_allowed = Options::has_shape && (Options::forced == strategy_kind::grid_stride ||
                                                            Options::forced == strategy_kind::texture);

  template <class Options, class Problem>
  struct setup {
    static constexpr bool fetches = Options::forced == strategy_kind::texture;
    static constexpr window_traits traits = Problem::traits;
    static constexpr fitted<patch_shape> asked = patch_tuning::with_callers_shape<typename Options::shape>(
        fetches ? patch_tuning::texture(traits) : patch_tuning::usual(traits), traits, Options::any_grid);
    static constexpr patch_shape shape = asked.shape;
  };

  template <class Options, class Problem>
  static constexpr fit fits() {
    constexpr const char* obstacle = setup<Options, Problem>::asked.obstacle;
    return obstacle == nullptr ? fit::maybe() : fit::never(obstacle);
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using chosen = setup<typename Planner::options, Problem>;
    using body = patch_kernel_for<chosen::shape>;
    const auto pass = lay_out_patches(problem.area, problem.places(), Planner::forced, chosen::shape.described(),
                                      Planner::reason_or(nullptr));
    if (is_idle_suggestion<typename Planner::shape>(pass)) return verdict::declined(no_patch_fits);
    if constexpr (chosen::fetches) planner.template add<body>(pass, problem.functor, problem.sink, problem.sources);
    else planner.template add<body>(pass, problem.functor, problem.sink, problem.sources_in_memory());
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
