// This engine runs an erosion or a dilation in registers, under a mask of up to 11x11 that is shaped like a disk.
#pragma once

#include <stencilkit/engines/strip/extremes.cuh>
#include <stencilkit/engines/strip/layout.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This returns false if the mask does not fit, or is not made of centred chords that mirror each other.
template <int Radius>
bool find_centred_chords(const structuring_element& element, centred_chords<Radius>& chords) {
  const margins reach = element.reach;
  if (greatest(reach.left, reach.right, reach.up, reach.down) > Radius) return false;
  const auto is_set = [&](int dx, int dy) {
    return dx >= -reach.left && dx <= reach.right && dy >= -reach.up && dy <= reach.down &&
           element.mask[(reach.up + dy) * reach.width() + reach.left + dx] != 0;
  };
  for (int dy = 0; dy <= Radius; ++dy) {
    int& found = chords.radii[dy] = -1;
    for (int dx = 0; dx <= Radius; ++dx) {
      const int corners = is_set(dx, dy) + is_set(-dx, dy) + is_set(dx, -dy) + is_set(-dx, -dy);
      if (corners == 4 && found == dx - 1) found = dx;
      else if (corners != 0) return false;
    }
    if (found >= 0) chords.used |= 1U << found;
  }
  return true;
}

struct strip_extreme_engine {
  static constexpr const char* name = "strip";

  template <class Options>
  static constexpr bool is_allowed = Options::automatic && !Options::is_cpu && Options::rank == 2;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using reader = typename Problem::reader;
    using scalar = typename reader::scalar;
    return reader::in_memory && sizeof(scalar) <= 8 && sizeof(scalar) * reader::channels <= chunk_bytes &&
                   std::is_same_v<typename Problem::sink_type, view_sink<scalar, reader::channels>>
               ? fit::maybe()
               : fit::never();
  }

  template <class Planner, extreme Picks, class Reader, class Sink>
  static verdict propose(const Planner& planner, const element_problem<Picks, Reader, Sink>& problem) {
    const auto& io = problem.io;
    const margins reach = problem.element.reach;
    if (greatest(reach.width(), reach.height()) <= strip_tuning::widest_mask_for_tiles ||
        planner.outputs_per_multiprocessor(io.width * io.height) * io.source.pixel_bytes <
            strip_tuning::fewest_bytes_for_mask)
      return verdict::declined();

    constexpr int radius = strip_tuning::mask_radius;
    centred_chords<radius> chords{};
    if (!suits_strips(io, strip_tuning::narrowest_for_mask) || !find_centred_chords(problem.element, chords))
      return verdict::declined();
    add_strip_pass<extreme_loop<Picks, typename Reader::scalar, radius>>(
        planner, chords, io, false, "the mask's rows are centred chords, whose extremes fit in registers");
    const kernel_launch& added = planner.plan.passes.end()[-1].launch;
    return planner.device().keeps_eight_warps(added.shared_bytes, added.threads) ? verdict::accepted()
                                                                                 : verdict::declined();
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
