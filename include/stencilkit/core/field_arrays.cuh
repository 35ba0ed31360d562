// A zip that is made from an array gives its functor one array of windows. The engines see a field for each element.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/core/fields.cuh>
#include <stencilkit/core/map.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// What a functor gets for a zip that was made from an array: `in[i]` is the window on field i.
template <class Window, int Count>
struct window_array {
  Window all[Count];

  [[nodiscard]] static STENCILKIT_INLINE constexpr int size() { return Count; }
  STENCILKIT_INLINE const Window& operator[](int field) const {
    if (field < 0 || field >= Count) detail::stop("stencilkit: the functor reads a field that the array lacks");
    return all[field];
  }
};

namespace detail {

// Each argument of a functor has a length, which is 0 unless it is an array.
template <int... Length>
struct argument_lengths {
  static constexpr bool has_array = ((Length != 0) || ...);

  template <int... More>
  argument_lengths<Length..., More...> operator+(argument_lengths<More...> /*more*/) const;
};

template <class Field>
struct arguments_for : argument_lengths<0> {};
template <class Field, std::size_t Count>
struct arguments_for<field_array<Field, Count>> : argument_lengths<Count> {};
template <class... Fields>
struct arguments_for<zipped_fields<Fields...>> : decltype((argument_lengths<>{} + ... + arguments_for<Fields>{})) {};
template <class... Fields>
struct arguments_for<staggered_fields<Fields...>> : arguments_for<zipped_fields<Fields...>> {};
template <class Field>
struct arguments_for<shifted_field<Field>> : arguments_for<Field> {};
template <class Field>
struct arguments_for<bordered_field<Field>> : arguments_for<Field> {};

// Where an engine holds the fields of an array in different ways, this gives their windows one type.
template <class First, class... Rest>
struct one_of_windows {
  using scalar = typename First::scalar_type;
  using reach = typename First::reach;
  static constexpr int channels = First::channels;

  list<const First*, const Rest*...> windows;
  int chosen;
  point origin;

  STENCILKIT_INLINE auto operator()(int x, int y, int z, int c) const {
    return unpack(windows, [&](const auto*... each) {
      widened<scalar> value{};
      int field = 0;
      ((value = field++ == chosen ? (*each)[c](x, y, z) : value), ...);
      return value;
    });
  }
  STENCILKIT_INLINE auto operator()(int x, int y, int c) const { return (*this)(x, y, 0, c); }
};

template <class First, class... Rest>
STENCILKIT_INLINE auto array_of_windows(const First& first, const Rest&... rest) {
  constexpr int count = 1 + sizeof...(Rest);
  if constexpr ((std::is_same_v<First, Rest> && ...)) {
    return window_array<First, count>{{first, rest...}};
  } else {
    using any = window<one_of_windows<First, Rest...>, First::whole_pixel>;
    int field = 0;
    const auto next = [&](const auto& own) {
      return window_access::like<any>(own, {list_of(&first, &rest...), field++, own.position()});
    };
    return window_array<any, count>{{next(first), next(rest)...}};
  }
}

template <class Functor, int... Length>
struct on_arrays {
 private:
  static constexpr int first_field_of(int argument) {
    constexpr int lengths[] = {greatest(Length, 1)...};
    int first = 0;
    for (int i = 0; i < argument; ++i) first += lengths[i];
    return first;
  }
  static constexpr int argument_of(int field) {
    int argument = 0;
    while (first_field_of(argument + 1) <= field) ++argument;
    return argument;
  }
  template <int... Field>
  static reaches<reach_for<Functor, argument_of(Field)>...> reach_of_each(std::integer_sequence<int, Field...>);
  template <int Argument>
  static constexpr int first_field = first_field_of(Argument);

 public:
  using reach = decltype(reach_of_each(std::make_integer_sequence<int, (greatest(Length, 1) + ...)>{}));
  static constexpr bool whole_pixel = is_whole_pixel<Functor>;
  static constexpr auto stride = declared_stride<Functor>;

  Functor functor;

  template <class... Windows>
  STENCILKIT_INLINE auto operator()(const Windows&... in) const {
    return call(list_of(&in...), std::make_integer_sequence<int, sizeof...(Length)>{});
  }

 private:
  template <class Windows, int... Argument>
  [[nodiscard]] STENCILKIT_INLINE auto call(const Windows& in, std::integer_sequence<int, Argument...> /*all*/) const {
    return functor(argument<first_field<Argument>>(in, std::make_integer_sequence<int, Length>{})...);
  }
  template <int First, class Windows, int... Element>
  static STENCILKIT_INLINE auto argument(const Windows& in, std::integer_sequence<int, Element...> /*array*/) {
    if constexpr (sizeof...(Element) == 0) return *item<First>(in);
    else return array_of_windows(*item<First + Element>(in)...);
  }
};

template <class Functor, int... Length>
decltype(auto) taking_arrays(const Functor& functor, argument_lengths<Length...> lengths) {
  if constexpr (!decltype(lengths)::has_array || !is_functor<Functor>::value) {
    return functor;
  } else {
    static_cast<void>(lengths);
    return change_stages(functor, [](const auto& whole, auto place) {
      if constexpr (place != 0) return whole;
      else
        return change_inner(whole, [](const auto& stage) {
          using kind = std::decay_t<decltype(stage)>;
          static_assert(has_reach<kind> && !is_mapping<kind> && !is_lambda_functor<kind>,
                        "stencilkit: an array of fields goes to a window that is a struct, as the first stage");
          static_assert(
              suits_fields<typename kind::reach, sizeof...(Length)>,
              "stencilkit: sk::reaches needs one reach for each argument; an array of fields has one for all");
          return on_arrays<kind, Length...>{stage};
        });
    });
  }
}

// This is the functor itself, unless Src has an array.
template <class Src, class Functor>
decltype(auto) taking_arrays(const Functor& functor) {
  return taking_arrays(functor, arguments_for<Src>{});
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
