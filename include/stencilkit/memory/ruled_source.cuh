// These put border::extrapolate or border::ignore on some sides of a gather_source.
#pragma once

#include <stencilkit/memory/gather_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// How far a place lies beyond the ruled sides. It is negative before the start of an axis.
template <class Source>
STENCILKIT_INLINE point overshoot(const Source& source, margins ruled, point place) {
  const auto along = [](index_t at, index_t size, int low, int high) {
    return at < 0 ? low * at : high * stencilkit::max(at - (size - 1), 0);
  };
  const point to = source.first_centre + place;
  return {along(to.x, source.image.x.size, ruled.left, ruled.right),
          along(to.y, source.image.y.size, ruled.up, ruled.down),
          along(to.z, source.image.z.size, ruled.front, ruled.back)};
}

// Its values are widened, because the line soon leaves the range of a byte. They stop at the range of the stage's
// Parameter, if that is an integer.
template <class Source, class Parameter>
struct extrapolating_source : Source {
  using value = pixel<widened<typename Source::scalar>, Source::channels>;
  static constexpr bool in_memory = false, has_rows = false;
  margins ruled;

  [[nodiscard]] STENCILKIT_INLINE value at(point place) const {
    const point beyond = overshoot(*this, ruled, place);
    return beyond == point() ? convert<scalar_of<value>>(Source::at(place)) : extrapolated(*this, place, beyond);
  }

  [[nodiscard]] STENCILKIT_INLINE extrapolating_source on_plane(point step) const {
    return {Source::on_plane(step), ruled};
  }

 private:
  // Along each axis it is the edge pixel times 1 + k, less the one before that times k. Differences from the nearest
  // pixel keep a flat image exactly flat.
  static __host__ __device__ __noinline__ value extrapolated(const Source& source, point place, point beyond) {
    using exact = std::conditional_t<is_integer<scalar_of<value>> && sizeof(scalar_of<value>) >= 8, int128, double>;
    const index_t by[] = {beyond.x, beyond.y, beyond.z};
    const index_t sizes[] = {source.image.x.size, source.image.y.size, source.image.z.size};
    const point edge = place + point(-beyond.x, -beyond.y, -beyond.z);
    const auto nearest = convert<exact>(source.at(edge));
    auto sum = nearest;
    const int axes = (beyond.x != 0 ? 1 : 0) | (beyond.y != 0 ? 2 : 0) | (beyond.z != 0 ? 4 : 0);
    STENCILKIT_NO_UNROLL
    for (int corner = axes; corner != 0; corner = (corner - 1) & axes) {
      exact weight = 1;
      index_t inwards[3] = {};
      STENCILKIT_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_inner = (corner >> axis & 1) != 0;
        weight *= static_cast<exact>(is_inner ? -stencilkit::abs(by[axis]) : 1 + stencilkit::abs(by[axis]));
        if (is_inner && sizes[axis] > 1) inwards[axis] = by[axis] < 0 ? 1 : -1;
      }
      sum += (convert<exact>(source.at(edge + point(inwards[0], inwards[1], inwards[2]))) - nearest) * weight;
    }
    using range = std::conditional_t<is_integer_number<Parameter>, Parameter, scalar_of<value>>;
    return saturate<value>(saturate<pixel<range, Source::channels>>(sum));
  }
};

// It gives each value as a tally, whose count is 0 outside.
template <class Source>
struct ignoring_source : Source {
  using counted = tally<widened<typename Source::scalar>>;
  using scalar = boxed<counted>;
  using value = pixel<scalar, Source::channels>;
  static constexpr bool in_memory = false, has_rows = false;
  margins ruled;

  [[nodiscard]] STENCILKIT_INLINE value at(point place) const {
    const auto found = Source::at(place);
    const int count = is_ignored(place) ? 0 : 1;
    value all{};
    STENCILKIT_UNROLL
    for (int c = 0; c < Source::channels; ++c) all[c] = as_channel(counted{widen(found[c]), count});
    return all;
  }

  [[nodiscard]] STENCILKIT_INLINE ignoring_source on_plane(point step) const { return {Source::on_plane(step), ruled}; }

 private:
  // In a corner the later axis decides, as it does between two constants.
  [[nodiscard]] STENCILKIT_INLINE bool is_ignored(point place) const {
    const auto is_constant = [](const auto& axis, index_t at) {
      return axis.in_low_constant(at) || axis.in_high_constant(at);
    };
    const point beyond = overshoot(*this, ruled, place), to = this->first_centre + place;
    if (beyond.z != 0 || is_constant(this->image.z, to.z)) return beyond.z != 0;
    return beyond.y != 0 || (beyond.x != 0 && !is_constant(this->image.y, to.y));
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
