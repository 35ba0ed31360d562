// Template matching: a score for each place of a pattern in an image, or only the best place.
#pragma once

#include <stencilkit/calls/match_call.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// Sets `scores(x, y)` to the score of `pattern` with its top-left corner at (x, y), wherever it lies inside `image`.
///
/// `image` is a view in any layout or a texture, and `pattern` a view or `masked(view, mask)` that is read when the
/// work runs. With a border, the pattern's pixel at size / 2 lies on each pixel of the image, or with `border::full`
/// wherever the two touch. `where` is as for `apply`, and so are the errors and the promises about streams.
template <class Score, class Image, class Pattern, class T, int Rank, class Where>
static auto match(const Score& score, const Image& image, const Pattern& pattern, const view<T, Rank>& scores,
                  const detail::match_border& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::match");
  detail::match_one<detail::intent::run>(score, image, pattern, scores, border, where);
}
template <class Score, class Image, class Pattern, class T, int Rank, class Where>
static auto match(const Score& score, const Image& image, const Pattern& pattern, const view<T, Rank>& scores,
                  const Where& where) {
  stencilkit::match(score, image, pattern, scores, border::valid, where);
}

/// Each match_item of a span, a vector or an array, in one call. The list is copied before the call returns.
template <class Score, class Items, class Where>
static auto match(const Score& score, const Items& items, const detail::match_border& border, const Where& where) {
  static_assert(!std::is_pointer_v<decltype(detail::item_of<Items>::output)>,
                "stencilkit: items with a match_result are for best_match");
  const detail::nvtx_range range("stencilkit::match");
  detail::match_many<detail::intent::run>(score, items, border, where);
}
template <class Score, class Items, class Where>
static auto match(const Score& score, const Items& items, const Where& where) {
  stencilkit::match(score, items, border::valid, where);
}

/// Sets `*best` to the best place in the map that `match` would give, without writing the map. Scores are compared
/// before they are narrowed to T. Ties go to the first place in row order, and NaN never wins.
template <class Score, class Image, class Pattern, class T, class Where>
static auto best_match(const Score& score, const Image& image, const Pattern& pattern, match_result<T>* best,
                       const detail::match_border& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::best_match");
  detail::match_one<detail::intent::run>(score, image, pattern, best, border, where);
}
template <class Score, class Image, class Pattern, class T, class Where>
static auto best_match(const Score& score, const Image& image, const Pattern& pattern, match_result<T>* best,
                       const Where& where) {
  stencilkit::best_match(score, image, pattern, best, border::valid, where);
}

template <class Score, class Items, class Where>
static auto best_match(const Score& score, const Items& items, const detail::match_border& border, const Where& where) {
  static_assert(std::is_pointer_v<decltype(detail::item_of<Items>::output)>,
                "stencilkit: best_match takes items with a match_result");
  const detail::nvtx_range range("stencilkit::best_match");
  detail::match_many<detail::intent::run>(score, items, border, where);
}
template <class Score, class Items, class Where>
static auto best_match(const Score& score, const Items& items, const Where& where) {
  stencilkit::best_match(score, items, border::valid, where);
}

// These overloads only name the mistake.
template <class Score, class Image, class Pattern, class T, class... Last>
void best_match(const Score& /*score*/, const Image& /*image*/, const Pattern& /*pattern*/,
                const match_result<T>& /*best*/, const Last&... /*last*/) {
  static_assert(detail::never<T>,
                "stencilkit: best is a pointer to a match_result, in memory that the GPU can write unless the call is "
                "on sk::host");
}
template <class Score, class Image, class Pattern, class T>
void best_match(const Score& /*score*/, const Image& /*image*/, const Pattern& /*pattern*/, match_result<T>* /*best*/) {
  static_assert(detail::never<T>, "stencilkit: the stream is missing; it is the last argument");
}
template <class Score, class Image, class Pattern, class T, int Rank>
void match(const Score& /*score*/, const Image& /*image*/, const Pattern& /*pattern*/,
           const view<T, Rank>& /*scores*/) {
  static_assert(detail::never<T>, "stencilkit: the stream is missing; it is the last argument");
}

/// What `match` or `best_match` would run, and why. It makes the same checks, and enqueues nothing.
template <class Score, class Image, class Pattern, class Output, class Where>
static launch_plan plan_match(const Score& score, const Image& image, const Pattern& pattern, const Output& output,
                              const detail::match_border& border, const Where& where) {
  return detail::match_one<detail::intent::plan>(score, image, pattern, output, border, where);
}
template <class Score, class Image, class Pattern, class Output, class Where>
static launch_plan plan_match(const Score& score, const Image& image, const Pattern& pattern, const Output& output,
                              const Where& where) {
  return stencilkit::plan_match(score, image, pattern, output, border::valid, where);
}
template <class Score, class Items, class Where>
static launch_plan plan_match(const Score& score, const Items& items, const detail::match_border& border,
                              const Where& where) {
  return detail::match_many<detail::intent::plan>(score, items, border, where);
}
template <class Score, class Items, class Where>
static launch_plan plan_match(const Score& score, const Items& items, const Where& where) {
  return stencilkit::plan_match(score, items, border::valid, where);
}

STENCILKIT_END_NAMESPACE
