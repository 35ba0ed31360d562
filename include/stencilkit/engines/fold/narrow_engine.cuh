// This engine runs a separable stage on an image so narrow that most of a strip would lie beyond its edge.
#pragma once

#include <stencilkit/core/plain_optional.cuh>
#include <stencilkit/engines/fold/narrow_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This gives nothing if a tile that fits on chip would be mostly halo.
template <int Length>
plain_optional<proposal<narrow_work>> lay_out_narrow(extent<2> outputs, margins reach, const fold_traits& row,
                                                     const fold_traits& column, index_t shared_limit,
                                                     int multiprocessors) {
  using body = narrow_kernel<Length>;
  const index_t padded_width = outputs.width + reach.width() - 1, halo = reach.height() - 1;
  if (stencilkit::max(padded_width, halo) > shared_limit) return std::nullopt;
  const auto width = static_cast<int>(outputs.width), padded = static_cast<int>(padded_width);

  // These are the bytes of one row in each buffer. A run loads a little past its last tap.
  const index_t first = padded_width * greatest(row.input_bytes, column.result_bytes),
                second = padded_width * column.input_bytes;
  const int slack = (Length + load_group) * greatest(row.input_bytes, column.input_bytes);
  const auto first_bytes = [&](int height) {
    return round_up<index_t>(body::rows_loaded(height + static_cast<int>(halo), padded) * first + slack, chunk_bytes);
  };
  const auto all_bytes = [&](int height) {
    return first_bytes(height) + line_length(height, 1, reach.height()) * second + slack;
  };
  const auto height_within = [&](index_t bytes) { return (bytes - all_bytes(0)) / (first + second) / Length * Length; };

  const index_t most = height_within(stencilkit::min(shared_limit, fold_tuning::most_narrow_bytes) - chunk_bytes);
  if (most < stencilkit::max(fold_tuning::shortest_narrow_tile(width, halo), Length)) return std::nullopt;
  const index_t usual =
      stencilkit::max(height_within(fold_tuning::usual_narrow_bytes), fold_tuning::usual_narrow_tile(halo));
  const index_t share =
      ceil_div(outputs.height, index_t{multiprocessors} * fold_tuning::narrow_tiles_per_multiprocessor);
  const auto height =
      static_cast<int>(stencilkit::min(round_up<index_t>(clamp<index_t>(usual, 1, share), Length), most));

  const narrow_work work{outputs.height,
                         fast_divisor(width),
                         height,
                         {padded * row.channels, body::threads},
                         {width, body::threads},
                         static_cast<int>(first_bytes(height))};
  return {{launch_of_tiles({Length, Length, true, body::threads}, {outputs.width, outputs.height, width, height},
                           all_bytes(height), "the image is narrow, so a block lays whole rows end to end"),
           work}};
}

struct narrow_engine {
  static constexpr const char* name = "narrow";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::template separates<Options> && Problem::may_unroll && Problem::reader::in_memory &&
                   !reduces<typename Problem::sink_type>
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    const auto& pair = halves_of(problem.stage);
    // The kernel counts the scalars between a thread's rows in an int.
    if (!fold_tuning::is_narrow(io.width, Problem::reader::channels, pair.reach()) ||
        stencilkit::abs(io.source.image.read.pitch) > limits<int>::max() / fold_tuning::narrow_threads)
      return verdict::declined();

    constexpr fold_traits row = traits_of_fold<decltype(pair.row)>(), column = traits_of_fold<decltype(pair.column)>();
    constexpr int length = fold_tuning::narrow_run(row, column);
    const auto pass = lay_out_narrow<length>({io.width, io.height}, pair.reach(), row, column,
                                             planner.device().shared_per_block, planner.multiprocessors_per_plane());
    if (!pass) return verdict::declined();
    planner.template add<narrow_kernel<length>>(*pass, pair, io.sink, list_of(io.source));
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
