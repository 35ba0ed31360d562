// This is the list of engines. The planner offers each problem to those of its row, from left to right.
#pragma once

#include <stencilkit/engines/cells/engine.cuh>
#include <stencilkit/engines/channels/engine.cuh>
#include <stencilkit/engines/chords/engines.cuh>
#include <stencilkit/engines/direct/direct.cuh>
#include <stencilkit/engines/fold/few_rows_engine.cuh>
#include <stencilkit/engines/fold/fold_tile_engine.cuh>
#include <stencilkit/engines/fold/march_engine.cuh>
#include <stencilkit/engines/fold/narrow_engine.cuh>
#include <stencilkit/engines/fold/running_sums_engine.cuh>
#include <stencilkit/engines/fold/scan_engine.cuh>
#include <stencilkit/engines/fold/slices_engine.cuh>
#include <stencilkit/engines/gather/engines.cuh>
#include <stencilkit/engines/gather/march.cuh>
#include <stencilkit/engines/host/fold_engine.cuh>
#include <stencilkit/engines/host/gather_engine.cuh>
#include <stencilkit/engines/host/window_engine.cuh>
#include <stencilkit/engines/patch/brick_engine.cuh>
#include <stencilkit/engines/patch/patch_engine.cuh>
#include <stencilkit/engines/patch/strided_engine.cuh>
#include <stencilkit/engines/patch/texture_engine.cuh>
#include <stencilkit/engines/patch/unrolled_engine.cuh>
#include <stencilkit/engines/pipeline/engine.cuh>
#include <stencilkit/engines/pipeline/joined_engine.cuh>
#include <stencilkit/engines/planar/engines.cuh>
#include <stencilkit/engines/planar/small_images_engine.cuh>
#include <stencilkit/engines/rank/engine.cuh>
#include <stencilkit/engines/resident/engines.cuh>
#include <stencilkit/engines/strip/extreme_engine.cuh>
#include <stencilkit/engines/strip/fold_engine.cuh>
#include <stencilkit/engines/tile/tile_engine.cuh>
#include <stencilkit/plan/engine_list.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These need CUB, so only match.cuh includes their definitions.
struct weighted_match_engine;
struct host_match_engine;
struct direct_match_engine;
struct tensor_match_engine;
struct fft_match_engine;
struct tile_match_engine;

using all_engines =
    engine_list<serving<problem_kind::steps, resident_tile_engine, resident_cell_engine, joined_pipeline_engine>,
                serving<problem_kind::group, pipeline_engine<fold_sizes::three>, pipeline_engine<fold_sizes::five>,
                        chords_chain_engine, pipeline_engine<>, planar_chain_engine>,
                serving<problem_kind::window, host_engine, texture_engine, shaped_patch_engine, cell_engine,
                        small_images_engine, patch_engine, tile_engine, column_engine<>>,
                serving<problem_kind::window_3d, cell_engine, deep_cell_engine<false>, brick_engine<true>,
                        brick_column_engine, deep_cell_engine<true>, brick_engine<false>>,
                serving<problem_kind::element, strip_extreme_engine, chords_engine>,
                serving<problem_kind::usual_stage, host_fold_engine, small_images_engine, unrolled_engine,
                        strided_engine, narrow_engine, strip_engine, march_engine, short_runs_engine>,
                serving<problem_kind::stage, host_fold_engine, running_sums_engine, scan_engine, few_rows_engine,
                        fold_tile_engine, planar_window_engine, direct_engine>,
                serving<problem_kind::gather, histogram_engine, rank_engine, slices_engine, host_gather_engine,
                        gather_engine, gather_cells_engine>,
                serving<problem_kind::gather_pair, gather_march_engine>,
                serving<problem_kind::channels, channels_engine>,
                serving<problem_kind::match, weighted_match_engine, host_match_engine, direct_match_engine,
                        tensor_match_engine, fft_match_engine, tile_match_engine>>;

// The stages of a graph need these only where they cannot be fused, so the list is short and compiles few kernels.
using fallback_engines =
    engine_list<serving<problem_kind::window, column_engine<true>>,
                serving<problem_kind::window_3d, brick_engine<false>>,
                serving<problem_kind::stage, running_sums_engine, scan_engine, fold_tile_engine, direct_engine>,
                serving<problem_kind::gather, rank_engine, slices_engine, gather_cells_engine>>;

}  // namespace detail
STENCILKIT_END_NAMESPACE
