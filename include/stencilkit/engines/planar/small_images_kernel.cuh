// A block takes several whole images of a batch, and lays them one below the other in a tile, each with its border.
//
//     b b b b b
//     b 0 0 0 b      A fold's steps take that tile for one tall image.
//     b b b b b      The results between two images are dropped.
//     b b b b b
//     b 1 1 1 b
//     b b b b b
//
// The rows of a border repeat others. So a separable fold loads and filters only one on each side, and copies the rest.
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
  fast_divisor padded_height, loaded_height;
  int skipped_rows;  // of the border above, which are not loaded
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
  static constexpr int column_height = 4, stored_height = 8, batch = 8;
  static constexpr int table_bytes_per_row = word_bytes + 1;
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
    const int rows = loaded_rows(stage, outputs, images, work.loaded_height.value());
    load(block, work, source, first, images, rows, row_table(shared + work.row_table, whole_steps(rows, batch)), input);

    if constexpr (has_reach<Stage>) {
      block.each_thread(
          [&](int thread) { run_window(thread, work, stage, sink, source.first_centre, first, images, input); });
    } else {
      const auto finish = [&](const auto& steps, auto tile, char* spare) {
        take_planar_steps(block, steps, tile, spare, staging_sink<Stage, Sink>{}, {}, outputs, {},
                          [&](int thread, auto results) { store(thread, work, results, sink, first, images); });
      };
      if constexpr (Stage::is_last) {
        finish(stage, input, shared + work.second_buffer);
      } else {
        const input_tile_of<decltype(stage.next)> between{shared + work.second_buffer, stage.layout.output};
        const tile_extent size = stage.output_for(outputs);
        stage.step.template run<false>(block, stage.layout.lanes, input, spaced_rows<decltype(between)>{work, between},
                                       {size.width, rows}, stage.image, {});
        block.sync();
        block.each_thread(
            [&](int thread) { repeat_rows(thread, block.threads(), work, source.image.y, images, size, between); });
        block.sync();
        finish(stage.next, between, shared);
      }
    }
  }

  template <class Stage>
  static constexpr bool repeats_rows() {
    if constexpr (has_reach<Stage>) return false;
    else return !Stage::is_last;
  }

  template <class Stage>
  static STENCILKIT_INLINE int loaded_rows(const Stage& stage, tile_extent outputs, int images, int loaded_height) {
    if constexpr (!has_reach<Stage>)
      if constexpr (!Stage::is_last) return images * loaded_height;
    return input_for(stage, outputs).height;
  }

  // A fold computes whole runs and a window whole columns, and each of their taps must be a real pixel too.
  template <class Stage>
  static STENCILKIT_INLINE tile_extent input_for([[maybe_unused]] const Stage& stage, tile_extent outputs) {
    if constexpr (has_reach<Stage>)
      return {outputs.width + Stage::reach::width - 1, outputs.height + Stage::reach::height - 1 + column_height - 1};
    else return stage.input_for(outputs);
  }

 private:
  // It says where each row of the tile comes from: so many scalars into the source, or from a constant border.
  struct row_table {
    enum kind : unsigned char { stored, low_constant, high_constant };
    word* offsets;
    kind* kinds;

    STENCILKIT_INLINE row_table(char* memory, int rows)
        : offsets(reinterpret_cast<word*>(memory)), kinds(reinterpret_cast<kind*>(offsets + rows)) {}
  };

  // The loaded rows of each image go to their places among its padded rows.
  template <class Tile>
  struct spaced_rows {
    const small_images_work& work;
    Tile tile;

    template <int Count, class Result>
    STENCILKIT_INLINE void store(int x, int y, int c, const Result& result) const {
      const int gaps = y / work.loaded_height * (work.padded_height.value() - work.loaded_height.value());
      step_output<Tile, no_more_steps>{tile, {}, {}}.template store<Count>(x, y + gaps + work.skipped_rows, c, result);
    }
  };

  // A thread fills one of the other rows. Those after the last image must be real pixels too.
  template <class Axis, class Tile>
  static STENCILKIT_INLINE void repeat_rows(int thread, int threads, const small_images_work& work, const Axis& down,
                                            int images, tile_extent size, Tile tile) {
    STENCILKIT_NO_UNROLL
    for (int row = thread; row < size.height; row += threads) {
      const int own = row % work.padded_height;
      int from = row - own + work.skipped_rows;
      if (row >= images * work.padded_height.value()) {
        from = work.skipped_rows;
      } else {
        if (static_cast<unsigned>(own - work.skipped_rows) < static_cast<unsigned>(work.loaded_height.value()))
          continue;
        const index_t y = work.first_tap.y + own;
        if (down.in_high_constant(y)) from += work.loaded_height.value() - 1;
        else if (!down.in_low_constant(y)) from = row + static_cast<int>(down.resolve_inline(y) - y);
      }
      // A step along the rows makes runs of at least four.
      constexpr int bytes = greatest(4 * Tile::scalar_bytes, chunk_bytes);
      STENCILKIT_NO_UNROLL
      for (int x = 0; x < size.width * Tile::scalar_bytes; x += bytes) {
        word words[Tile::channels][bytes / word_bytes];
        STENCILKIT_UNROLL
        for (int c = 0; c < Tile::channels; ++c)
          load_words<space::shared, bytes>(words[c], tile.address(0, from, c) + x);
        STENCILKIT_UNROLL
        for (int c = 0; c < Tile::channels; ++c)
          store_words<space::shared, bytes>(tile.address(0, row, c) + x, words[c]);
      }
    }
  }

  // Each row and each column goes through the border once.
  template <class Block, class Source, class Tile>
  static STENCILKIT_INLINE void load(const Block& block, const small_images_work& work, const Source& source,
                                     index_t first, int images, int rows, row_table table, Tile tile) {
    const auto& image = source.image;
    auto read = image.read.on_plane(source.first_centre + step_to<Stack>(first));
    read.data = advance_bytes(read.data, work.lowest_row);
    block.each_thread([&](int thread) {
      STENCILKIT_NO_UNROLL
      for (int row = thread; row < whole_steps(rows, batch); row += block.threads()) {
        const index_t y = work.first_tap.y + work.skipped_rows + row % work.loaded_height;
        const index_t offset = stencilkit::min(row / work.loaded_height, images - 1) * image.read.plane_pitch +
                               image.y.resolve_inline(y) * image.read.pitch - work.lowest_row;
        // Only a column's first batch then waits for memory.
        prefetch(advance_bytes(read.address(image.x.size / 2, 0), offset));
        table.offsets[row] = static_cast<word>(offset) / sizeof(typename Source::scalar);
        table.kinds[row] = image.y.in_low_constant(y)
                               ? row_table::low_constant
                               : (image.y.in_high_constant(y) ? row_table::high_constant : row_table::stored);
      }
    });
    block.sync();
    block.each_thread([&](int thread) {
      work.loads.each_column(thread, work.loaded_width * Source::channels, [&](int column, int first_row) {
        const int x = column / Source::channels, c = column % Source::channels;
        load_column(image, read, work.first_tap.x + x, c, table, first_row, rows, work.loads.row_step,
                    tile.from(x, 0, c));
      });
    });
    block.sync();
  }

  // A thread issues the loads of a batch of rows before it waits for the first.
  template <class Image, class Reader, class Tile>
  static STENCILKIT_INLINE void load_column(const Image& image, const Reader& read, index_t x, int c, row_table table,
                                            int first, int end, int step, Tile to) {
    using scalar = typename Image::scalar;
    const scalar* const top = hide_from_optimizer(read.address(image.x.resolve_inline(x), 0) + c);
    const bool is_constant = image.x.in_low_constant(x) || image.x.in_high_constant(x);
    const scalar beside = image.x.overlay(scalar{}, c, x), above = image.y.low_constant[c],
                 below = image.y.high_constant[c];
    STENCILKIT_NO_UNROLL
    for (int y = first * batch; y < end; y += step * batch) {
      word offsets[batch], kinds[batch / word_bytes];
      load_words<space::shared, sizeof offsets>(offsets, table.offsets + y);
      load_words<space::shared, sizeof kinds>(kinds, table.kinds + y);
      scalar values[batch];
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) values[i] = is_constant ? beside : top[offsets[i]];
      if ((kinds[0] | kinds[1]) != 0) {
        STENCILKIT_UNROLL
        for (int i = 0; i < batch; ++i) {
          const word kind = kinds[i / word_bytes] >> i % word_bytes * 8;
          if ((kind & row_table::low_constant) != 0) values[i] = above;
          if ((kind & row_table::high_constant) != 0) values[i] = below;
        }
      }
      STENCILKIT_UNROLL
      for (int i = 0; i < batch; ++i) to(0, y + i, 0) = as_held<typename Tile::scalar>(values[i]);
    }
  }

  // This calls step(x, top, end, image) for this thread's columns of outputs. Those of a warp have the same rows.
  template <int Height, class Step>
  static STENCILKIT_INLINE void each_task(int thread, const small_images_work& work, int images, const Step& step) {
    const int tasks = ceil_div(work.outputs.height, Height) * work.per_block.value();
    work.stores.each_column(thread, work.outputs.width, [&](int x, int first_task) {
      STENCILKIT_NO_UNROLL
      for (int task = first_task; task < tasks; task += work.stores.row_step) {
        const int image = task % work.per_block, top = task / work.per_block * Height;
        if (image < images) step(x, top, stencilkit::min(top + Height, work.outputs.height), image);
      }
    });
  }

  // A window runs once for each output, so it sees no rows between the images.
  template <class Functor, class Sink, class Tile>
  static STENCILKIT_INLINE void run_window(int thread, const small_images_work& work, const Functor& functor,
                                           const Sink& sink, point first_centre, index_t first, int images, Tile tile) {
    each_task<column_height>(thread, work, images, [&](int x, int top, int end, int image) {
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
    each_task<stored_height>(thread, work, images, [&](int x, int top, int end, int image) {
      const Tile from = results.from(x, image * work.padded_height.value() + top);
      pixel<typename Tile::scalar, Tile::channels> column[stored_height];
      STENCILKIT_UNROLL
      for (int i = 0; i < stored_height * Tile::channels; ++i)
        if (const int y = i / Tile::channels, c = i % Tile::channels; y < end - top) column[y][c] = from(0, y, c);
      Sink moved = sink.on_plane(first + image).from({x, top});
      STENCILKIT_UNROLL
      for (int y = 0; y < stored_height; ++y, advance_sink(moved, {0, 1}))
        if (y < end - top) moved.take({}, column[y]);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
