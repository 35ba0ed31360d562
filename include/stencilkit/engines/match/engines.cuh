// The engines for matching differ in how they multiply: on tensor cores, in tiles, by FFT, straight from memory, or on
// the CPU.
#pragma once

#include <stencilkit/engines/match/fft_engine.cuh>
#include <stencilkit/engines/match/tensor_dot.cuh>
#include <stencilkit/engines/match/weighted.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Weights make every sum a double, so a thread takes one score.
struct weighted_match_engine {
  static constexpr const char* name = "direct_match";

  template <class Options>
  static constexpr bool is_allowed = true;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return is_weighted<typename Problem::scoring_type> ? fit::always() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    if (!Planner::allows(strategy_kind::grid_stride))
      Planner::refuse_with("a mask of weights runs as grid_stride", nullptr);
    match_passes(planner, problem).add_by_outputs("a mask of weights needs every sum for each tap");
    return verdict::accepted();
  }
};

struct host_match_engine {
  static constexpr const char* name = "host_match";

  template <class Options>
  static constexpr bool is_allowed = Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    match_passes(planner, problem).add_by_rows("a match takes each tap for a whole row");
    return verdict::accepted();
  }
};

// A thread computes one score. That runs on any grid, but is far slower than a tile.
struct direct_match_engine {
  static constexpr const char* name = "direct_match";

  template <class Options>
  static constexpr bool is_allowed = Options::allows(strategy_kind::grid_stride) && !Options::automatic;

  template <class Options, class Problem>
  static constexpr fit fits() {
    return Problem::has_texture ? fit::never() : fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    match_passes(planner, problem).add_by_outputs("the caller chose it, or fixed a grid");
    return verdict::accepted();
  }
};

struct tensor_match_engine {
  static constexpr const char* name = "tensor_match";

  template <class Options>
  static constexpr bool is_allowed = Options::allows(strategy_kind::tensor);

  template <class Options, class Problem>
  static constexpr fit fits() {
    using scoring = typename Problem::scoring_type;
    if (scoring::bytes && scoring::products) return fit::always();
    return fit::never("it needs bytes, and a score of products or squared differences");
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using scoring = typename Problem::scoring_type;
    using dot = std::conditional_t<Problem::masked, masked_tensor_dot<scoring>, tensor_dot<scoring>>;
    match_passes(planner, problem)
        .template add_by_tiles<dot>(strategy_kind::tensor, "products of bytes suit tensor cores");
    return verdict::accepted();
  }
};

struct tile_match_engine {
  static constexpr const char* name = "tile_match";

  template <class Options>
  static constexpr bool is_allowed = Options::allows(strategy_kind::tile) || Options::allows(strategy_kind::texture);

  template <class Options, class Problem>
  static constexpr fit fits() {
    return fit::always();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using scoring = typename Problem::scoring_type;
    constexpr bool packs = scoring::bytes && !scoring::is_distance;
    using dot = std::conditional_t<packs, byte_dot<scoring, Problem::masked>, scalar_dot<scoring, Problem::masked>>;
    match_passes(planner, problem)
        .template add_by_tiles<dot>(
            Problem::has_texture ? strategy_kind::texture : strategy_kind::tile,
            packs ? "bytes go four to an instruction" : "the samples or the score need an instruction for each");
    return verdict::accepted();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
