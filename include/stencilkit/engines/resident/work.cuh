// This is what a resident kernel is told. Its fields are cut into tiles, and a round takes some steps on each.
#pragma once

#include <stencilkit/engines/common/steps_problem.cuh>
#include <stencilkit/gpu/divisor.cuh>
#include <stencilkit/memory/cell_source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// This is widen(saturate<Scalar>(value)). For small integers, the compiler would cut and extend the clamped value.
template <class Scalar, class Value>
STENCILKIT_INLINE widened<Scalar> held_as(Value value) {
  if constexpr (is_integer_number<Scalar> && sizeof(Scalar) < word_bytes)
    return clamp<int>(saturate<int>(value), limits<Scalar>::min(), limits<Scalar>::max());
  else return widen(saturate<Scalar>(value));
}

// The first two buffers take turns. Any others lie between the stages of a chain.
template <class Memory, class Stored, int Buffers>
struct resident_field {
  using memory = Memory;
  using scalar = typename Memory::scalar;
  using value = pixel<widened<scalar>, Memory::channels>;  // as registers hold it
  static constexpr int channels = Memory::channels, pixel_bytes = Memory::pixel_bytes;
  static constexpr bool changes = !std::is_void_v<Stored>;

  Memory buffers[changes ? Buffers : 1];
  side_constants<pixel_in<Memory>> outside;

  template <class Finder>
  void find_scratch(Finder& find) const {
    for (const Memory& each : buffers) find(each);
  }

  [[nodiscard]] STENCILKIT_INLINE const Memory& in(int buffer) const { return buffers[changes ? buffer : 0]; }

  [[nodiscard]] STENCILKIT_INLINE value load(int buffer, cell_index<int> at) const {
    value found;
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) found[c] = widen(in(buffer)(at, c));
    return found;
  }
  STENCILKIT_INLINE void store(int buffer, cell_index<int> at, const value& made) const {
    STENCILKIT_UNROLL
    for (int c = 0; c < channels; ++c) in(buffer)(at, c) = static_cast<scalar>(made[c]);
  }

  // The stages before the last give this type already. A given field has no result.
  template <bool IsLast, int Place, class Results>
  static STENCILKIT_INLINE value narrowed([[maybe_unused]] const Results& results) {
    value made{};
    if constexpr (changes) {
      const auto& own = result_for<Place>(results);
      static_assert(channels_of<std::decay_t<decltype(own)>> == channels,
                    "stencilkit: dst needs as many channels as the functor gives");
      STENCILKIT_UNROLL
      for (int c = 0; c < channels; ++c) made[c] = held_as<std::conditional_t<IsLast, Stored, scalar>>(own[c]);
    }
    return made;
  }
};

template <bool IsLast, class... Fields, class Results, int... Place>
STENCILKIT_INLINE list<typename Fields::value...> narrowed_for(const Results& results,
                                                               std::integer_sequence<int, Place...> /*places*/) {
  constexpr int changing = (int{Fields::changes} + ...);
  if constexpr (is_list<Results>)
    static_assert(Results::size == changing, "stencilkit: dst needs a field for each of the functor's results");
  else static_assert(changing == 1, "stencilkit: dst is a zip, so the functor returns sk::results(...)");
  return list_of(Fields::template narrowed<IsLast, Place>(results)...);
}

inline constexpr int most_steps_in_round = 24;

// The blocks add to this during a round, and all read it after the barrier.
struct round_report {
  unsigned unmet, nans;  // a bit for each step
  unsigned woken;        // the tiles that the next round takes
  unsigned claimed;      // the tiles of this round that blocks have taken after their first
};

enum tiles_to_wake : unsigned char {
  wakes_itself = 1,
  wakes_left = 2,
  wakes_right = 4,
  wakes_above = 8,
  wakes_below = 16,
  wakes_all = 31
};

// Under a test, a block's shared memory starts with these.
struct alignas(chunk_bytes) block_notes {
  round_report report;
  unsigned to_wake;
  int next_tile;
  unsigned stirred[most_steps_in_round];  // for each step, the parts of the tile that its changes can reach

  template <class Block>
  static STENCILKIT_INLINE block_notes& of(const Block& block) {
    return *reinterpret_cast<block_notes*>(block.shared());
  }
};

struct round_of_steps {
  int from;  // the buffer that it reads
  int steps;
  index_t before;  // the steps of the earlier rounds
};

template <class Stages, bool IsBatch>
struct resident_work {
  using radii = step_reach<Stages>;
  using widest = typename radii::widest;
  using axes_type = cell_axes<int, widest>;

  axes_type axes;
  cell_box<int> computed[Stages::size] = {};  // each stage copies the other cells: border::fixed
  cell_index<int> tile = {};                  // the cells that are its own
  fast_divisor across = {}, down = {};  // NOLINT(readability-redundant-member-init): g++ would warn of an omitted one
  int tiles = 0;
  int steps_in_round = 1;
  index_t steps = 0;

  [[nodiscard]] STENCILKIT_INLINE cell_index<int> place_of(int number) const {
    const int row = number / across, slice = row / down;
    return {number - row * across.value(), row - slice * down.value(), slice};
  }
  [[nodiscard]] STENCILKIT_INLINE cell_index<int> corner_of(int number) const {
    const cell_index<int> place = place_of(number);
    return {place.x * tile.x, place.y * tile.y, place.z};
  }
  static STENCILKIT_INLINE point position(cell_index<int> at) {
    return {at.x, at.y, IsBatch ? 0 : at.z, IsBatch ? at.z : 0};
  }
};

// This calls visit(field, place) for each field that changes.
template <class Visit, class... Fields, int... Place>
STENCILKIT_INLINE void each_changing(std::integer_sequence<int, Place...> /*places*/, const Visit& visit,
                                     const Fields&... fields) {
  const auto visit_one = [&]([[maybe_unused]] const auto& one, [[maybe_unused]] auto place) {
    if constexpr (std::decay_t<decltype(one)>::changes) visit(one, place);
  };
  (visit_one(fields, std::integral_constant<int, Place>{}), ...);
}
template <class Visit, class... Fields>
STENCILKIT_INLINE void each_changing(const Visit& visit, const Fields&... fields) {
  each_changing(places_of<Fields...>{}, visit, fields...);
}

// A patch of a call that skips what is at rest.
template <class Patch>
struct timeless_patch : Patch {};
template <class Patch>
inline constexpr bool hides_step<timeless_patch<Patch>> = true;

template <class Watch, class Patch>
STENCILKIT_INLINE auto watched_window(const Patch& patch) {
  if constexpr (Watch::skips_rest) return window_on(timeless_patch<Patch>{patch});
  else return window_on(patch);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
