// Fits a patch or a block that the caller asked for to each form of functor, or says why it cannot serve.
#pragma once

#include <stencilkit/core/error.cuh>
#include <stencilkit/engines/pipeline/tuning.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct fitted_shape {
  variant shape;
  const char* obstacle = nullptr;
};

template <class... Why>
[[noreturn]] void refuse_shape(strategy_kind kind, const Why&... why) {
  refuse("this patch or block of strategy::", name(kind), " cannot serve: ", why...);
}

inline constexpr const char* takes_no_shape =
    "they are for a window, for a fold in tiles that neither merges nor is separable, and for a chain in a pipeline";

// A suggestion is made without knowing the functor, so it must not ask for a kernel that takes minutes to compile.
constexpr bool is_excessive(const workload& work, const variant& own, const variant& shape) {
  const auto outputs = [](const variant& of) { return of.patch_width * of.patch_height * of.patch_depth; };
  return outputs(shape) > outputs(own) &&
         outputs(shape) * work.channels * work.taps() * work.reach_depth > 2 * tuning::most_unrolled_taps;
}

template <class Shape>
constexpr const char* obstacle_to_patch(const workload& work, bool tiled, const variant& own, const variant& shape) {
  if (Shape::is_suggestion && is_excessive(work, own, shape)) return "the patch would be far too large";
  if (work.rank == 1 && (shape.patch_height > 1 || shape.block_height > 1)) return "a 1-D view has one row";
  if (work.rank < 3 && shape.patch_depth > 1) return "only a window that reaches along z has patches with a depth";
  if (!tiled && !shape.in_registers && shape.patch_width > 1) return "a patch that is read tap by tap is 1 wide";
  if ((tiled || shape.in_registers) && shape.patch_width % work.word_pixels != 0)
    return "a row of the patch must be whole words of 4 bytes, in src and in dst";
  return nullptr;
}

template <class Shape>
constexpr fitted_shape fit_window(const workload& work, strategy_kind kind, bool any_grid) {
  if (kind != strategy_kind::tile) {
    const variant planned = kind == strategy_kind::texture ? tuning::texture(work) : tuning::grid_stride(work);
    const variant own = any_grid ? tuning::for_any_grid(planned) : planned;
    variant shape = Shape::from(own);
    shape.clear_of_edges = shape.clear_of_edges && shape.in_registers;
    return {shape, obstacle_to_patch<Shape>(work, false, own, shape)};
  }
  const variant own = tuning::tile(work, any_grid);
  variant shape = Shape::from(own);
  // A thread takes as many patches from its tile as it would from the planner's.
  shape.tile_width = own.tile_width / (own.patch_width * own.block_width()) * shape.patch_width * shape.block_width();
  shape.tile_height = own.tile_height / (own.patch_height * own.block_height) * shape.patch_height * shape.block_height;
  if (shape.tile_width % (work.word_pixels * chunk_words) != 0)
    return {shape, "a row of the tile must be whole chunks of 16 bytes, in src and in dst"};
  return {shape, obstacle_to_patch<Shape>(work, true, own, shape)};
}

template <class Shape>
constexpr fitted_shape fit_bricks(const workload& work, bool any_grid) {
  const variant own = tuning::bricks(work, true, any_grid), shape = Shape::from(own);
  if (shape.block_height > 1 || (shape.threads & (shape.threads - 1)) != 0)
    return {shape, "in a volume a block is one row of threads, and a power of two"};
  return {shape, obstacle_to_patch<Shape>(work, false, own, shape)};
}

template <class Shape>
constexpr fitted_shape fit_fold(const fold_workload& work, bool any_grid) {
  const variant own = tuning::fold_tile(work, tuning::runs::across, any_grid), asked = Shape::from(own);
  const int length = asked.patch_width;
  const bool is_run = asked.in_registers && asked.patch_height * asked.patch_depth == 1 &&
                      (length == 4 || length == 8 || length == 16 || length == 32);
  if (!is_run || asked.threads != own.threads || asked.block_height != own.block_height)
    return {own, "a fold's patch is a run of 4, 8, 16 or 32 outputs along x, and its block is the planner's"};
  return {tuning::fold_tile_across(length, any_grid)};
}

template <class Shape>
constexpr fitted_shape fit_pipeline(const pipeline_workload& work, int rank, bool is_3d, bool iterated,
                                    int pixel_bytes) {
  const variant own = tuning::pipeline(work, rank, is_3d, iterated, pixel_bytes), shape = Shape::from(own);
  const int width = shape.patch_width;
  const bool keeps_the_rest = shape.in_registers && shape.patch_height == own.patch_height && shape.patch_depth == 1 &&
                              shape.threads == own.threads && shape.block_height == 1;
  if (!keeps_the_rest || (width != own.patch_width && (is_3d || iterated || (width != 4 && width != 8 && width != 16))))
    return {own, "only the width of a flat chain's patch can be chosen, as 4, 8 or 16"};
  if (tuning::buffer_bytes(work, shape) > tuning::most_buffer_bytes) return {own, "the patch would be far too large"};
  return {shape};
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
