// The k best places of a pattern, each some way from the better ones.
#pragma once

#include <stencilkit/calls/match.cuh>
#include <stencilkit/engines/match/peaks.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
struct best_places : wanted_places<T> {
  [[nodiscard]] view<index_t, 1> words() const {
    constexpr index_t in_one = sizeof(match_result<T>) / sizeof(index_t);
    return {reinterpret_cast<index_t*>(this->results), this->count * in_one};
  }

  template <class Admit>
  void check(const Admit& admit) const {
    constexpr index_t most = limits<int>::max();
    if (this->count < 1 || this->count > most) refuse("k is ", this->count, ", but must be from 1 to ", +most);
    if (this->least_distance < 1) refuse("the least distance is ", this->least_distance, ", but must be at least 1");
    if (this->results == nullptr) refuse("the pointer to the results is null");
    admit("the results", words(), true);
  }

  // The map in scratch holds every score in full. add_scores(map) adds the passes that write it.
  template <class Score, class Bound, class Planner, class AddScores>
  void plan(const Planner& planner, const output_area& area, [[maybe_unused]] index_t samples,
            const AddScores& add_scores) const {
    const auto through = [&](auto stored) {
      using type = decltype(stored);
      const auto map = planner.template reserve_image<type, 1>(area.width, area.height);
      add_scores(map.sink);
      add_peaks<greatest_is_best<Score>>(planner, static_cast<const type*>(map.sink.data),
                                         map.sink.pitch / index_t{sizeof(type)}, {area.width, area.height}, *this);
    };
    if constexpr (Bound::bytes && is_one_sum<Score>)
      if (samples <= most_narrow_samples) return through(unsigned{});
    through(widened<score_result<Bound>>{});
  }
};

template <class T>
inline constexpr bool is_best_places<best_places<T>> = true;

}  // namespace detail

/// Sets results[0] to results[k - 1] to the best places, in order. Each is the best of those that lie at least
/// `least_distance` from every earlier one, along x or along y. Once none is left, the place is (-1, -1).
template <class Score, class Image, class Pattern, class T, class Where>
static auto best_matches(const Score& score, const Image& image, const Pattern& pattern, detail::integer k,
                         detail::integer least_distance, match_result<T>* results, const detail::match_border& border,
                         const Where& where) {
  const detail::nvtx_range range("stencilkit::best_matches");
  detail::match_one<detail::intent::run>(
      score, image, pattern, detail::best_places<T>{{results, k.value, least_distance.value}}, border, where);
}
template <class Score, class Image, class Pattern, class T, class Where>
static auto best_matches(const Score& score, const Image& image, const Pattern& pattern, detail::integer k,
                         detail::integer least_distance, match_result<T>* results, const Where& where) {
  stencilkit::best_matches(score, image, pattern, k, least_distance, results, border::valid, where);
}

/// What `best_matches` would run, and why.
template <class Score, class Image, class Pattern, class T, class Where>
static launch_plan plan_match(const Score& score, const Image& image, const Pattern& pattern, detail::integer k,
                              detail::integer least_distance, match_result<T>* results,
                              const detail::match_border& border, const Where& where) {
  return stencilkit::plan_match(score, image, pattern, detail::best_places<T>{{results, k.value, least_distance.value}},
                                border, where);
}
template <class Score, class Image, class Pattern, class T, class Where>
static launch_plan plan_match(const Score& score, const Image& image, const Pattern& pattern, detail::integer k,
                              detail::integer least_distance, match_result<T>* results, const Where& where) {
  return stencilkit::plan_match(score, image, pattern, k, least_distance, results, border::valid, where);
}

STENCILKIT_END_NAMESPACE
