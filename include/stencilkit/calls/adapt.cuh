// Complex fields and run-time channel counts change a call's other arguments, before those are checked.
#pragma once

#include <stencilkit/calls/arguments.cuh>
#include <stencilkit/core/complex.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Fields>
struct field_kinds {
  static constexpr bool any_complex = false, any_count = false, any_real_channels = false;
};
template <class... Fields>
struct field_kinds<std::tuple<Fields...>> {
  static constexpr bool any_complex = (is_complex<typename Fields::element> || ...);
  static constexpr bool any_count = (Fields::has_any_count || ...);
  static constexpr bool any_real_channels =
      ((!is_complex<typename Fields::element> && channels_of<typename Fields::as_field::value> != 1) || ...);
  using kinds = list<kind_of_value<typename Fields::element>*...>;
  using pixels = list<typename Fields::as_field::value...>;
};

template <class Functor>
struct stage_kinds : stage_kinds<chain<Functor>> {};
template <class... Stages>
struct stage_kinds<chain<Stages...>> {
  static constexpr bool any_complex = !(std::is_void_v<typename kind_of_weights<inner_stage<Stages>>::type> && ...);
  static constexpr bool any_whole_pixel = (is_whole_pixel<inner_stage<Stages>> || ...);
};

template <class Functor, class Sources, class Outputs>
inline constexpr bool has_complex_numbers =
    field_kinds<Sources>::any_complex || field_kinds<Outputs>::any_complex || stage_kinds<Functor>::any_complex;

template <class Functor, class Sources, class Outputs>
inline constexpr bool needs_adapting =
    is_functor<Functor>::value && (has_complex_numbers<Functor, Sources, Outputs> || field_kinds<Sources>::any_count ||
                                   field_kinds<Outputs>::any_count);

// If one field has its channel count at run time, then all do.
template <bool AnyCount, class Fields>
auto with_same_kind_of_count(const Fields& fields) {
  if constexpr (AnyCount)
    return std::apply([](const auto&... each) { return std::make_tuple(each.with_any_count()...); }, fields);
  else return fields;
}

template <class Functor, class Sources, class Outputs>
struct adapter {
  static constexpr bool is_complex = has_complex_numbers<Functor, Sources, Outputs>;
  static constexpr bool any_count = field_kinds<Sources>::any_count || field_kinds<Outputs>::any_count;
  static_assert(!any_count || !(is_complex || stage_kinds<Functor>::any_whole_pixel),
                "stencilkit: a functor on whole pixels or complex numbers needs a channel count that is known at "
                "compile time, as in "
                "sk::with_channels<3>(mdspan, 0)");

  static auto functor(const Functor& own) {
    if constexpr (is_complex) {
      using kinds = field_kinds<Sources>;
      const auto stages = std::apply(
          [](const auto&... each) {
            return on_parts(static_cast<typename kinds::kinds*>(nullptr), static_cast<typename kinds::pixels*>(nullptr),
                            each...);
          },
          tied_stages(own));
      if constexpr (is_chain<Functor>) return chain_of(stages);
      else return std::get<0>(stages);
    } else {
      return own;
    }
  }

  template <class Fields>
  static auto fields(const Fields& own) {
    return with_same_kind_of_count<any_count>(own);
  }

  // A lone stage on real fields reads no complex constant.
  static borders border(const borders& own) {
    return field_kinds<Sources>::any_complex || (is_complex && is_chain<Functor>)
               ? as_complex(own, field_kinds<Sources>::any_real_channels)
               : own;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
