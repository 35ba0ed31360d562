// This engine runs a separable stage on an image so narrow that most of a strip would lie beyond its edge.
#pragma once

#include <optional>
#include <stencilkit/engines/fold/narrow_kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This gives nothing if a tile that fits on chip would be mostly halo.
template <int Length>
std::optional<proposal<narrow_work>> lay_out_narrow(extent<2> outputs, margins reach, const fold_traits& row,
                                                    const fold_traits& column, index_t shared_limit,
                                                    int multiprocessors) {
  using body = narrow_kernel<Length>;
  const index_t padded_width = outputs.width + reach.width() - 1, halo = reach.height() - 1;
  const index_t first_bytes = padded_width * greatest(row.input_bytes, column.result_bytes),
                second_bytes = padded_width * column.input_bytes;  // of one row
  const index_t spare_rows = 2 * Length + load_group;
  const auto rows_within = [&](index_t bytes) {
    return (bytes / (first_bytes + second_bytes) - halo) / Length * Length;
  };
  const index_t most = rows_within(stencilkit::min(shared_limit, fold_tuning::most_narrow_bytes) -
                                   spare_rows * (first_bytes + second_bytes));
  if (most < stencilkit::max(halo, Length)) return std::nullopt;

  const index_t share =
      ceil_div(outputs.height, index_t{multiprocessors} * fold_tuning::narrow_tiles_per_multiprocessor);
  const index_t wanted =
      stencilkit::min(share, stencilkit::max(rows_within(fold_tuning::usual_narrow_bytes), 2 * halo));
  const auto height = static_cast<int>(clamp<index_t>(round_up<index_t>(wanted, Length), Length, most));
  const auto width = static_cast<int>(outputs.width), padded = static_cast<int>(padded_width);

  // A run loads a little past its last tap.
  const int slack = (Length + load_group) * greatest(row.input_bytes, column.input_bytes);
  const auto second_buffer =
      round_up<index_t>(body::rows_loaded(height + static_cast<int>(halo), padded) * first_bytes + slack, chunk_bytes);
  const index_t bytes = second_buffer + line_length(height, 1, reach.height()) * second_bytes + slack;
  return {{launch_of_tiles({Length, Length, true, body::threads}, {outputs.width, outputs.height, width, height}, bytes,
                           "the image is narrow, so a block lays whole rows end to end"),
           {outputs.height,
            fast_divisor(width),
            height,
            {padded * row.channels, body::threads},
            {width, body::threads},
            static_cast<int>(second_buffer)}}};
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
    // The kernel counts the scalars between a thread's rows in an int.
    if (io.width > fold_tuning::widest_for_whole_rows ||
        io.source.image.read.pitch > limits<int>::max() / fold_tuning::narrow_threads)
      return verdict::declined();

    const auto& pair = halves_of(problem.stage);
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
