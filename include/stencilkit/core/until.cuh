// These stop `iterate` by a test that the device makes.
#pragma once

#include <cmath>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// Why `iterate` stopped. If neither flag is set, it took `at_most` steps.
struct iterate_outcome {
  index_t steps;
  bool is_met;   ///< the last step passed the test
  bool has_nan;  ///< the last step turned a value to NaN
};

namespace detail {

struct is_unchanged {
  template <class T>
  STENCILKIT_INLINE bool operator()(T before, T after) const {
    if constexpr (is_integer<T>) return before == after;
    else return before == after && std::signbit(before) == std::signbit(after);
  }
};

// If it SkipsRest, a value that has passed the test stays as it is until a neighbour changes.
template <class Test, bool SkipsRest>
struct until_rule {
  static constexpr bool has_test = true, skips_rest = SkipsRest;

  Test test;
  index_t at_most;
  iterate_outcome* outcome;
};

struct fixed_steps {
  static constexpr bool has_test = false, skips_rest = false;

  index_t at_most;
};

template <class Steps>
inline constexpr bool is_until = false;
template <class Test, bool SkipsRest>
inline constexpr bool is_until<until_rule<Test, SkipsRest>> = true;

}  // namespace detail

/// Stops after the first step in which `test(before, after)` holds for every value of the fields that change, or in
/// which a value turns to NaN. `outcome` points to memory that the device can reach, or is null.
template <class Test>
detail::until_rule<Test, false> until(Test test, detail::integer at_most, iterate_outcome* outcome = nullptr) {
  return {test, at_most.value, outcome};
}

/// Stops after the first step that changes nothing. It skips the parts of the fields that are at rest.
inline detail::until_rule<detail::is_unchanged, true> until_unchanged(detail::integer at_most,
                                                                      iterate_outcome* outcome = nullptr) {
  return {{}, at_most.value, outcome};
}

STENCILKIT_END_NAMESPACE
