// Erosions and dilations in one pass, on scalars that stay packed. A block runs a program over tables in shared memory.
//
// A warp's threads take runs from consecutive rows. A table's pitch is an odd number of words, so they meet in no bank.
#pragma once

#include <stencilkit/engines/chords/packed_run.cuh>
#include <stencilkit/engines/common/stage_image.cuh>
#include <stencilkit/engines/common/tile_size.cuh>
#include <stencilkit/gpu/launch_bounds.cuh>
#include <stencilkit/memory/planar_load.cuh>
#include <stencilkit/memory/planar_store.cuh>
#include <stencilkit/memory/tiling.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar, int Channels>
using chord_table = planar_tile<Scalar, Channels, greatest(word_bytes, int{sizeof(Scalar)})>;

// Offsets count bytes of shared memory.
struct chord_pass {
  int table;     // the offset of the one that it makes
  int end_read;  // its reads follow those of the pass before, and are an odd number
  tile_extent spare;
  fast_divisor rows;
  extreme picks;
};

template <class Scalar, int Channels, int Stages>
struct chord_code {
  static constexpr int most_reads = 400, most_passes = 8 * Stages;

  struct stage {
    stage_image<Scalar, Channels> image;
    int end_pass;
  };

  stage stages[Stages];
  chord_pass passes[most_passes] = {};
  int reads[most_reads] = {};  // the offset of each, for output (0, 0)
};

struct chord_work {
  tile_grid tiles;
  planar_layout layout;  // of every table
  margins halo;
  column_walk loads, stores;
};

struct chords_kernel {
  static constexpr launch_bounds bounds{tile_sizes::most_threads, 0, true};
  static constexpr int run_bytes = 32;

  template <class Block, class Scalar, int Channels, int Stages, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const chord_work& work,
                                    const chord_code<Scalar, Channels, Stages>& code, Sink& sink,
                                    const Source& source) {
    char* const shared = hide_shared_from_optimizer(block.shared());
    const auto table_at = [&](int offset) { return chord_table<Scalar, Channels>{shared + offset, work.layout}; };
    work.tiles.each_tile<false>(block, [&](point corner, tile_extent tile) {
      const auto with = [&](tile_extent spare) {
        return tile_extent{tile.width + spare.width, tile.height + spare.height};
      };
      const planar_loader loader(table_at(0), source.image,
                                 source.first_centre + corner + point(-work.halo.left, -work.halo.up),
                                 with({work.halo.width() - 1, work.halo.height() - 1}));
      block.each_thread([&](int thread) { loader.load(thread, block.threads(), work.loads); });
      block.sync();

      int pass = 0, first_read = 0;
      STENCILKIT_NO_UNROLL
      for (int stage = 0; stage < Stages; ++stage) {
        STENCILKIT_NO_UNROLL
        for (; pass < code.stages[stage].end_pass; first_read = code.passes[pass++].end_read) {
          const chord_pass& each = code.passes[pass];
          block.each_thread([&](int thread) {
            if (each.picks == extreme::least)
              run_pass<extreme::least>(thread, block.threads(), table_at(0), with(each.spare), each, code.reads,
                                       first_read);
            else
              run_pass<extreme::greatest>(thread, block.threads(), table_at(0), with(each.spare), each, code.reads,
                                          first_read);
          });
          block.sync();
        }
        const chord_pass& last = code.passes[pass - 1];
        if (stage + 1 < Stages)
          code.stages[stage].image.apply_border(block, table_at(last.table), corner, with(last.spare));
      }

      const planar_storer storer(table_at(code.passes[pass - 1].table), corner, tile);
      block.each_thread([&](int thread) { storer.store(thread, block.threads(), work.stores, sink); });
    });
  }

 private:
  template <extreme Which, class Table>
  static STENCILKIT_INLINE void run_pass(int thread, int threads, Table first_table, tile_extent size,
                                         const chord_pass& pass, const int* reads, int first_read) {
    using run = packed_run<typename Table::scalar, run_bytes>;
    constexpr int length = run_bytes / Table::scalar_bytes;
    const int tasks = ceil_div(size.width, length) * Table::channels * pass.rows.value();
    STENCILKIT_NO_UNROLL
    for (int task = thread; task < tasks; task += threads) {
      const auto rest = static_cast<unsigned>(task / pass.rows);
      const int y = task % pass.rows;
      if (y >= size.height) continue;
      char* const row = first_table.address(static_cast<int>(rest / Table::channels) * length, y,
                                            static_cast<int>(rest % Table::channels));
      run found(row, reads[first_read]);
      STENCILKIT_NO_UNROLL
      for (int read = first_read + 1; read < pass.end_read; read += 2)
        found.template merge<Which>({row, reads[read]}, {row, reads[read + 1]});
      found.store(row + pass.table);
    }
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
