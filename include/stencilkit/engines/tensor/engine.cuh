// This engine runs a separable sum from bytes to bytes on tensor cores, if the rows of both images are aligned.
#pragma once

#include <stencilkit/engines/common/problems.cuh>
#include <stencilkit/engines/tensor/kernel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tensor_engine {
  static constexpr const char* name = "tensor";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && Options::rank == 2 && !Options::is_cpu;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using bound = decltype(detail::bind<float, 1>(std::declval<const typename Problem::stage_type&>(), no_tables{}));
    const bool has_bytes = std::is_same_v<typename Problem::reader, memory_reader<std::uint8_t, 1>> &&
                           std::is_same_v<typename Problem::sink_type, view_sink<std::uint8_t, 1>>;
    return has_bytes && is_fold_pair<bound> ? fit::maybe() : fit::never();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    const auto& io = problem.io;
    const auto& read = io.source.image.read;
    if ((phase_of(io.sink.data) | io.sink.pitch | io.sink.plane_pitch | read.pitch | read.plane_pitch) % chunk_bytes !=
            0 ||
        size_class_for<float>(problem.stage) != size_class::usual)
      return verdict::declined();

    const bool added = add<3>(planner, problem) || add<5>(planner, problem) || add<9>(planner, problem);
    return added ? verdict::accepted() : verdict::declined();
  }

 private:
  // It returns false if the weights need more bands.
  template <int Bands, class Planner, class Problem>
  static bool add(const Planner& planner, const Problem& problem) {
    using body = tensor_kernel<Bands>;
    const auto& io = problem.io;
    const margins reach = reach_of(problem.stage);
    const auto lead = static_cast<int>((phase_of(io.source.image.read.data) + io.source.first_centre.x - reach.left) &
                                       (chunk_bytes - 1));
    if (greatest(lead + reach.width(), reach.height()) > body::most_taps) return false;

    // A strip runs its first rows only to fill its registers, so it is as long as a full device allows.
    const index_t resident = index_t{planner.multiprocessors_per_plane()} * body::bounds.resident_blocks;
    const index_t down = stencilkit::max(resident / ceil_div<index_t>(io.width, body::width), 1);
    const auto rows =
        clamp<index_t>(round_up<index_t>(ceil_div(io.height, down), body::side), body::most_taps - 1, 4096);
    const tiling strips(io.width, io.height, body::width, static_cast<int>(rows));
    kernel_launch launch = launch_of_tiles({4, 2, true, body::threads}, strips, sizeof(typename body::storage),
                                           "the caller asked for tensor cores");
    launch.strategy = strategy_kind::tensor;
    planner.template add<body>(proposal<tensor_work>{launch, {strips, lead}},
                               detail::bind<float, 1>(problem.stage, planner), io.sink, list_of(io.source));
    return true;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
