// When no overload takes a call's arguments, the compiler lists the candidates and hides the cause. So each call has
// one more overload, which takes only wrong arguments and uses these to say what is wrong.
#pragma once

#include <stencilkit/core/chain.cuh>
#include <stencilkit/core/fields.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
inline constexpr bool is_border = std::is_convertible_v<T, borders> || std::is_convertible_v<T, full_borders>;

template <class T>
inline constexpr bool is_given_fields = false;
template <class... Fields>
inline constexpr bool is_given_fields<given_fields<Fields...>> = true;

// `Last` are the arguments after a call's buffers.
template <class... Last>
inline constexpr bool ends_with_border_and_where = false;
template <class Border, class Where>
inline constexpr bool ends_with_border_and_where<Border, Where> = is_border<Border>;

template <class Functor, class... Last>
using if_ends_wrongly = std::enable_if_t<is_functor<Functor>::value && !ends_with_border_and_where<Last...>, int>;

template <class... Arguments>
void refuse_given() {
  static_assert(never<Arguments...>, "stencilkit: sk::given is for iterate; write src as sk::zip(src, other)");
}

template <class... Last>
void refuse_ending() {
  if constexpr ((is_given_fields<Last> || ...)) refuse_given<Last...>();
  else if constexpr (sizeof...(Last) < 2)
    static_assert(never<Last...>,
                  "stencilkit: the border or the stream is missing; end the call with both, as in "
                  "sk::border::replicate, stream");
  else
    static_assert(never<Last...>,
                  "stencilkit: the call ends with a border and then a stream, as in sk::border::replicate, stream");
}

// A static_assert cannot print a number, so there is one for each pair of numbers from 1 to 4.
#define STENCILKIT_REFUSE_PAIR(src, dst, m, n, noun, advice) \
  static_assert((src) != (m) || (dst) != (n), "stencilkit: " noun " is " #m " for src and " #n " for dst; " advice)
#define STENCILKIT_REFUSE_ROW(src, dst, m, noun, advice) \
  STENCILKIT_REFUSE_PAIR(src, dst, m, 1, noun, advice);  \
  STENCILKIT_REFUSE_PAIR(src, dst, m, 2, noun, advice);  \
  STENCILKIT_REFUSE_PAIR(src, dst, m, 3, noun, advice);  \
  STENCILKIT_REFUSE_PAIR(src, dst, m, 4, noun, advice)
#define STENCILKIT_REFUSE_NUMBERS(src, dst, noun, advice) \
  STENCILKIT_REFUSE_ROW(src, dst, 1, noun, advice);       \
  STENCILKIT_REFUSE_ROW(src, dst, 2, noun, advice);       \
  STENCILKIT_REFUSE_ROW(src, dst, 3, noun, advice);       \
  STENCILKIT_REFUSE_ROW(src, dst, 4, noun, advice)

template <int Src, int Dst>
struct refuse_channels {
  STENCILKIT_REFUSE_NUMBERS(Src, Dst, "the channel count", "only a functor that declares whole_pixel can change it");
};
template <int Src, int Dst>
struct refuse_ranks {
  STENCILKIT_REFUSE_NUMBERS(Src, Dst, "the number of dimensions", "they need the same");
};

#undef STENCILKIT_REFUSE_NUMBERS
#undef STENCILKIT_REFUSE_ROW
#undef STENCILKIT_REFUSE_PAIR

}  // namespace detail
STENCILKIT_END_NAMESPACE
