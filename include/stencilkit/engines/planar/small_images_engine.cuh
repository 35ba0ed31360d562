// This engine runs a stage on many small images, where most of a strip or a patch would lie beyond an edge.
#pragma once

#include <stencilkit/engines/common/window_tuning.cuh>
#include <stencilkit/engines/planar/layout.cuh>
#include <stencilkit/engines/planar/small_images_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// These numbers were measured on an H100 80GB HBM3 with CUDA 13.0.
namespace small_images_tuning {

inline constexpr int longest_side = 256;          // with the border
inline constexpr int most_window_taps = 11 * 11;  // the kernel has five copies of a window

struct block_shape {
  int threads;
  index_t usual_bytes, most_bytes;
};
// A thread takes 4 outputs of a window at a time, and up to 32 of a fold.
inline constexpr block_shape for_window{128, 17 * 1024, 40 * 1024}, for_fold{128, 40 * 1024, 75 * 1024};

// One large image leaves room for few blocks, so a window's block gets twice the warps.
constexpr int threads_for_window(index_t bytes) { return (bytes > index_t{24} * 1024 ? 2 : 1) * for_window.threads; }

// A warp reads the same row of neighbouring images. This pitch starts each image in the banks after the last one's.
constexpr int pitch_for_window(int loaded_width, int width, int padded_height, int scalar_bytes) {
  const int unit = greatest(scalar_bytes, word_bytes), least = round_up(loaded_width * scalar_bytes, unit);
  const auto gap = [&](int pitch) {
    return (pitch * padded_height - width * scalar_bytes) % (warp_threads * word_bytes);
  };
  int best = least;
  for (int pitch = least; pitch < least + 4 * unit; pitch += unit) best = gap(pitch) < gap(best) ? pitch : best;
  return best;
}

// On aligned rows, patches in registers are faster once an image has enough of them to fill a warp.
constexpr bool patches_suffice(extent<2> size, margins reach, bool is_separable) {
  const int side = greatest(reach.width(), reach.height());
  if (side <= 3 && !is_separable) return size.width * size.height >= 768;
  return side <= (is_separable ? 5 : 7) && !window_tuning::is_small_image(size.width, size.height);
}

}  // namespace small_images_tuning

struct small_images_engine {
  static constexpr const char* name = "small_images";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::stacks != stack::none;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return serves(static_cast<const Problem*>(nullptr)) && !reduces<typename Problem::sink_type> ? fit::maybe()
                                                                                                 : fit::never();
  }

  template <class Planner, int Rank, class Functor, class Sink, class Source>
  static verdict propose(const Planner& planner, const window_problem<Rank, Functor, Sink, Source>& problem) {
    if (problem.area.copies()) return verdict::declined();
    return add<is_window_pair<Functor>>(planner, problem.functor, margins_of<typename Functor::reach>(),
                                        problem.sources.first, problem.sink, {problem.area.width, problem.area.height});
  }

  template <class Planner, bool CentreMayBeOutside, class Bound, class Reader, class Sink>
  static verdict propose(const Planner& planner,
                         const usual_stage_problem<CentreMayBeOutside, Bound, Reader, Sink>& problem) {
    const margins reach = [&] {
      if constexpr (is_fold_pair<Bound>) return problem.stage.reach();
      else return problem.stage.reach;
    }();
    auto steps = steps_of<true>(problem.stage, {}, {}, no_more_steps{});
    place_tiles(steps, {}, {});
    const auto& io = problem.io;
    return add<is_separable<Bound>>(planner, steps, reach, io.source, io.sink, {io.width, io.height});
  }

 private:
  template <int Rank, class Functor, class Sink, class Source, class... Others>
  static constexpr bool serves(const window_problem<Rank, Functor, Sink, Source, Others...>* /*problem*/) {
    return sizeof...(Others) == 0 && Source::in_memory && !is_zip_sink<Sink> &&
           Source::reach::width * Source::reach::height <= small_images_tuning::most_window_taps &&
           has_narrow_scalars<Source, Sink>;
  }
  template <class Bound, class Reader, class Sink>
  static constexpr bool serves(const stage_problem<stage_part::whole, Bound, Reader, Sink>* /*problem*/) {
    return Reader::in_memory && !is_bound_window<Bound> && stride_of<Bound> == 1 && has_narrow_scalars<Reader, Sink>;
  }

  template <bool IsSeparable, class Planner, class Stage, class Source, class Sink>
  static verdict add(const Planner& planner, Stage stage, margins reach, const Source& source, const Sink& sink,
                     extent<2> size) {
    namespace tuning = small_images_tuning;
    using body = small_images_kernel<Planner::stacks>;
    const index_t most_images = planner.planes / planner.device().multiprocessors;
    if (most_images == 0 ||
        stencilkit::max(size.width + reach.width(), size.height + reach.height()) > tuning::longest_side + 1 ||
        (tuning::patches_suffice(size, reach, IsSeparable) &&
         aligned_column(placements_of(sink, source.place()), chunk_bytes)))
      return verdict::declined();

    const tile_extent outputs{static_cast<int>(size.width), static_cast<int>(size.height)};
    const int padded_height = outputs.height + reach.height() - 1;
    // A region's border may repeat rows that its windows do not hold.
    const auto& image = source.image;
    const point first_tap = source.first_centre + point(-reach.left, -reach.up);
    const index_t above = -first_tap.y, below = first_tap.y + padded_height - image.y.size;
    const bool skips = body::template repeats_rows<Stage>() && above >= 0 && below >= 0;
    const int skipped = skips ? greatest(static_cast<int>(above) - 1, 0) : 0,
              loaded_height = padded_height - skipped - (skips ? greatest(static_cast<int>(below) - 1, 0) : 0);
    buffer_sizes buffers;
    planar_layout input;
    const auto lay_out = [&](int images) {
      const tile_extent tall{outputs.width, (images - 1) * padded_height + outputs.height};
      const int loaded = body::loaded_rows(stage, tall, images, loaded_height), rows = whole_steps(loaded, body::batch);
      buffers = {};
      using tile = typename body::template tile_of<Stage, Source>;
      const tile_extent read{body::input_for(stage, tall).width, rows};
      if constexpr (has_reach<Stage>)
        input = buffers.add<tile>(
            0, read, 0, tuning::pitch_for_window(read.width, outputs.width, padded_height, tile::scalar_bytes));
      else input = buffers.add<tile>(0, read, 1);
      if constexpr (!has_reach<Stage>) size_tiles<staging_sink<Stage, Sink>>(stage, tall, buffers);
      if constexpr (body::template repeats_rows<Stage>()) stage.layout.lanes = fast_divisor(loaded);
      return buffers.total() + index_t{rows} * body::table_bytes_per_row;
    };
    constexpr tuning::block_shape block = has_reach<Stage> ? tuning::for_window : tuning::for_fold;
    const auto images = static_cast<int>(clamp<index_t>(block.usual_bytes * 8 / lay_out(8), 1, most_images));
    const index_t bytes = lay_out(images);
    const index_t to_last_image = (images - 1) * image.read.plane_pitch,
                  to_last_row = (image.y.size - 1) * image.read.pitch;
    if (bytes > stencilkit::min(planner.device().shared_per_block, block.most_bytes) ||
        !fits_int(stencilkit::abs(to_last_image) + stencilkit::abs(to_last_row)))
      return verdict::declined();

    const int threads = has_reach<Stage> ? tuning::threads_for_window(bytes) : block.threads;
    const int loaded_width = body::input_for(stage, outputs).width;
    const small_images_work work{planner.planes,
                                 fast_divisor(images),
                                 outputs,
                                 first_tap,
                                 loaded_width,
                                 fast_divisor(padded_height),
                                 fast_divisor(loaded_height),
                                 skipped,
                                 input,
                                 {loaded_width * Source::channels, threads},
                                 {outputs.width, threads},
                                 static_cast<int>(buffers.of[0]),
                                 static_cast<int>(buffers.total()),
                                 stencilkit::min(to_last_image, 0) + stencilkit::min(to_last_row, 0)};
    kernel_launch launch =
        launch_of(strategy_kind::tile, {1, body::column_height, false, threads, outputs.width, images * outputs.height},
                  ceil_div<index_t>(planner.planes, images), "the images are small, so a block takes whole ones");
    launch.shared_bytes = bytes;
    planner.template add<body, stack::none>(proposal<small_images_work>{launch, work}, stage, sink, list_of(source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
