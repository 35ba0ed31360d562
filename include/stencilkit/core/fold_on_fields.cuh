// A fold over several fields is a fold over one, whose values are lists.
#pragma once

#include <stencilkit/core/fold.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class... Scalars>
using zipped_values = boxed<list<widened<Scalars>...>>;

template <class Fold, class... Scalars>
struct fold_on_fields {
  using values = zipped_values<Scalars...>;
  using sum = std::decay_t<decltype(std::declval<const Fold&>().init(widened<Scalars>{}...))>;
  static constexpr int stride = stride_of<Fold>;
  Fold fold;

  [[nodiscard]] STENCILKIT_INLINE sum init(const values& centres) const {
    return init_from(centres, places_of<Scalars...>{});
  }
  [[nodiscard]] STENCILKIT_INLINE sum step(const sum& so_far, const values& next, tap at) const {
    return step_from(so_far, next, at, places_of<Scalars...>{});
  }
  [[nodiscard]] STENCILKIT_INLINE auto finish(const sum& done) const { return fold.finish(done); }

  template <class Sum, std::enable_if_t<has_merge<Fold, Sum>, int> = 0>
  [[nodiscard]] STENCILKIT_INLINE sum merge(const Sum& a, const Sum& b) const {
    return fold.merge(a, b);
  }

 private:
  template <int... Field>
  [[nodiscard]] STENCILKIT_INLINE sum init_from(const values& all,
                                                std::integer_sequence<int, Field...> /*fields*/) const {
    return fold.init(as_argument<parameter_of<init_parameters, Fold, Field>>(item<Field>(all.value))...);
  }
  template <int... Field>
  [[nodiscard]] STENCILKIT_INLINE sum step_from(const sum& so_far, const values& all, tap at,
                                                std::integer_sequence<int, Field...> /*fields*/) const {
    return fold.step(so_far, as_argument<parameter_of<step_parameters, Fold, 1 + Field>>(item<Field>(all.value))...,
                     at);
  }
};

template <class Fold, class... Pixels>
using bound_fold_on_fields = bound_fold<fold_on_fields<Fold, scalar_of<Pixels>...>, zipped_values<scalar_of<Pixels>...>,
                                        greatest(channels_of<Pixels>...)>;

template <class Fold, class... Values, class Sum = decltype(std::declval<const Fold&>().init(Values{}...)),
          class = decltype(std::declval<const Fold&>().step(std::declval<Sum>(), Values{}..., tap{}))>
constexpr bool takes_values(const list<Values...>* /*values*/) {
  return !is_whole_pixel<Fold>;
}
template <class Fold>
constexpr bool takes_values(const void* /*values*/) {
  return false;
}

template <class Fold, class... Pixels>
constexpr bool fold_fits_fields() {
  constexpr int channels = greatest(channels_of<Pixels>...);
  constexpr bool fits = takes_values<Fold>(static_cast<list<widened<scalar_of<Pixels>>...>*>(nullptr)) &&
                        ((channels_of<Pixels> == channels || channels_of<Pixels> == 1) && ...);
  static_assert(fits,
                "stencilkit: a fold over several fields runs on each channel, and has init(centres...) and step(sum, "
                "values..., tap), with a value for each field");
  return fits;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
