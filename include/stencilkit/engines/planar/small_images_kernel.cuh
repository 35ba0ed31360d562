// A block takes several whole images of a batch, and lays them one below the other in a tile, each with its border.
//
//     b b b b b
//     b 0 0 0 b      A fold's steps take that tile for one tall image.
//     b b b b b      The results between two images are dropped.
//     b b b b b
//     b 1 1 1 b
//     b b b b b
#pragma once

#include <stencilkit/engines/common/steps.cuh>
#include <stencilkit/engines/planar/kernel.cuh>
#include <stencilkit/engines/planar/window_step.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct small_images_work {
  index_t planes;
  fast_divisor per_block;
  tile_extent outputs;  // of one image
  point first_tap;      // in one image
  int loaded_width;
  fast_divisor padded_height;
  planar_layout input;
  column_walk loads, stores;
  int second_buffer, row_table;  // their offsets in shared memory
  index_t lowest_row;            // the table counts bytes from here; it is negative if a pitch is
};

// The maps of such a sink must see only real results, so they run as those are stored.
template <class Steps, class Sink>
auto staging_sink_for() {
  if constexpr (!is_mapped_sink<Sink>) return Sink{};
  else if constexpr (Steps::is_last) return view_sink<passed_scalar<typename Steps::result>, Sink::channels>{};
  else return staging_sink_for<decltype(Steps::next), Sink>();
}

template <class Steps, class Sink>
using staging_sink = decltype(staging_sink_for<Steps, Sink>());

template <class Stage, class Source>
auto tile_for() {
  if constexpr (has_reach<Stage>) return planar_tile<typename Source::scalar, Source::channels>{};
  else return input_tile_of<Stage>{};
}

template <stack Stack>
struct small_images_kernel {
  static constexpr int column_height = 4, batch = 8;
  // These bits of an entry in the table of rows mark a constant border. The rest are the row's offset.
  static constexpr word low_constant = 1U << 30, high_constant = 1U << 31;
  static constexpr launch_bounds bounds{tile_sizes::most_threads, 0, true};

  template <class Stage, class Source>
  using tile_of = decltype(tile_for<Stage, Source>());

  template <class Block, class Stage, class Sink, class Source>
  static STENCILKIT_INLINE void run(const Block& block, const small_images_work& work, const Stage& stage, Sink& sink,
                                    const Source& source) {
    const index_t first = block.index() * work.per_block.value();
    const auto images = static_cast<int>(stencilkit::min(work.planes - first, work.per_block.value()));
    char* const shared = hide_shared_from_optimizer(block.shared());
    const tile_of<Stage, Source> input{shared, work.input};
    const tile_extent outputs{work.outputs.width, (images - 1) * work.padded_height.value() + work.outputs.height};
    load(block, work, source, first, images, input_for(stage, outputs).height,
         reinterpret_cast<word*>(shared + work.row_table), input);

    if constexpr (has_reach<Stage>) {
      block.each_thread(
          [&](int thread) { run_window(thread, work, stage, sink, source.first_centre, first, images, input); });
    } else {
      take_planar_steps(block, stage, input, shared + work.second_buffer, staging_sink<Stage, Sink>{}, {}, outputs, {},
                        [&](int thread, auto results) { store(thread, work, results, sink, first, images); });
    }
  }

  // A fold computes whole runs and a window whole columns, and each of their taps must be a real pixel too.
  template <class Stage>
  static STENCILKIT_INLINE tile_extent input_for([[maybe_unused]] const Stage& stage, tile_extent outputs) {
    if constexpr (has_reach<Stage>)
      return {outputs.width + Stage::reach::width - 1, outputs.height + Stage::reach::height - 1 + column_height - 1};
    else return stage.input_for(outputs);
  }

 private:
  // Each row and each column goes through the border once. A table says where each row of the tile comes from.
  template <class Block, class Source, class Tile>
  static STENCILKIT_INLINE void load(const Block& block, const small_images_work& work, const Source& source,
                                     index_t first, int images, int rows, word* row_table, Tile tile) {
    const auto& image = source.image;
    auto read = image.read.on_plane(source.first_centre + step_to<Stack>(first));
    read.data = advance_bytes(read.data, work.lowest_row);
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int row = thread; row < whole_steps(rows, batch); row += block.threads()) {
        const index_t y = work.first_tap.y + row % work.padded_height;
        const index_t offset = stencilkit::min(row / work.padded_height, images - 1) * image.read.plane_pitch +
                               image.y.resolve_inline(y) * image.read.pitch - work.lowest_row;
        // Only a column's first batch then waits for memory.
        prefetch(advance_bytes(read.address(image.x.size / 2, 0), offset));
        row_table[row] = static_cast<word>(offset) | (image.y.in_low_constant(y) ? low_constant : 0) |
                         (image.y.in_high_constant(y) ? high_constant : 0);
      }
    });
    block.sync();
    block.each_thread([&](int thread) {
      work.loads.each_column(thread, work.loaded_width * Source::channels, [&](int column, int first_row) {
        const int x = column / Source::channels, c = column % Source::channels;
        load_column(image, read, work.first_tap.x + x, c, row_table, first_row, rows, work.loads.row_step,
                    tile.from(x, 0, c));
      });
    });
    block.sync();
  }

  // A thread issues the loads of a batch of rows before it waits for the first.
  template <class Image, class Reader, class Tile>
  static STENCILKIT_INLINE void load_column(const Image& image, const Reader& read, index_t x, int c,
                                            const word* row_table, int first, int end, int step, Tile to) {
    using scalar = typename Image::scalar;
    const scalar* const top = hide_from_optimizer(read.address(image.x.resolve_inline(x), 0) + c);
    const bool is_constant = image.x.in_low_constant(x) || image.x.in_high_constant(x);
    const scalar beside = image.x.overlay(scalar{}, c, x), above = image.y.low_constant[c],
                 below = image.y.high_constant[c];
    STENCILKIT_NO_UNROLL
    for (int y = first * batch; y < end; y += step * batch) {
      word entries[batch];
      load_words<space::shared, sizeof entries>(entries, row_table + y);
      scalar values[batch];
      word any_constant = 0;
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) {
        values[i] = is_constant ? beside : *advance_bytes(top, entries[i] & ~(low_constant | high_constant));
        any_constant |= entries[i];
      }
      if (any_constant >= low_constant) {
        STENCILKIT_UNROLL
        for (int i = 0; i < batch; ++i)
          values[i] = entries[i] < low_constant ? values[i] : (entries[i] < high_constant ? above : below);
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) to(0, y + i, 0) = as_held<typename Tile::scalar>(values[i]);
    }
  }

  // This calls step(x, top, end, image) for this thread's columns of outputs. Those of a warp have the same rows.
  template <class Step>
  static STENCILKIT_INLINE void each_task(int thread, const small_images_work& work, int images, const Step& step) {
    const int tasks = ceil_div(work.outputs.height, column_height) * work.per_block.value();
    work.stores.each_column(thread, work.outputs.width, [&](int x, int first_task) {
      STENCILKIT_NO_UNROLL
      for (int task = first_task; task < tasks; task += work.stores.row_step) {
        const int image = task % work.per_block, top = task / work.per_block * column_height;
        if (image < images) step(x, top, stencilkit::min(top + column_height, work.outputs.height), image);
      }
    });
  }

  // A window runs once for each output, so it sees no rows between the images.
  template <class Functor, class Sink, class Tile>
  static STENCILKIT_INLINE void run_window(int thread, const small_images_work& work, const Functor& functor,
                                           const Sink& sink, point first_centre, index_t first, int images, Tile tile) {
    each_task(thread, work, images, [&](int x, int top, int end, int image) {
      Sink moved = sink.on_plane(first + image);
      const auto patch_at = [&](int y) {
        return planar_patch<Tile, typename Functor::reach>{tile.from(x, image * work.padded_height.value() + y),
                                                           first_centre + point(x, y) + step_to<Stack>(first + image)};
      };
      if (try_column({x, top}, end - top, functor, moved, patch_at(top))) return;
      STENCILKIT_NO_UNROLL
      for (int y = top; y < end; ++y) compute_column<1>({x, y}, functor, moved, patch_at(y));
    });
  }

  // This stores nothing and returns false if a quick form gives a suspect result, or if the column is short and the
  // functor has no quick form. Only a built-in has one, and it may run on the rows below the image too.
  template <class Functor, class Sink, class Patch>
  static STENCILKIT_INLINE bool try_column(point at, int rows, const Functor& functor, Sink& sink, const Patch& patch) {
    if constexpr (has_quick_form<Functor> && !is_integer<typename Patch::scalar>) {
      decltype(evaluate(functor, 0, 0, patch)) results[column_height];
      STENCILKIT_UNROLL
      for (int y = 0; y < column_height; ++y) results[y] = evaluate(quick_form_of(functor), 0, y, patch);
      if (rarely(is_suspect(results))) return false;
      Sink column = sink.from(at);
      STENCILKIT_UNROLL
      for (int y = 0; y < column_height; ++y)
        if (y < rows) column.take({0, y}, results[y]);
    } else {
      if (rows < column_height) return false;
      compute_column<column_height>(at, functor, sink, patch);
    }
    return true;
  }

  template <class Tile, class Sink>
  static STENCILKIT_INLINE void store(int thread, const small_images_work& work, Tile results, const Sink& sink,
                                      index_t first, int images) {
    each_task(thread, work, images, [&](int x, int top, int end, int image) {
      Sink moved = sink.on_plane(first + image).from({x, top});
      const Tile from = results.from(x, image * work.padded_height.value() + top);
      STENCILKIT_UNROLL
      for (int y = 0; y < column_height; ++y) {
        if (top + y >= end) break;
        pixel<typename Tile::scalar, Tile::channels> result{};
        STENCILKIT_UNROLL
        for (int c = 0; c < Tile::channels; ++c) result[c] = from(0, y, c);
        moved.take({0, y}, result);
      }
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
