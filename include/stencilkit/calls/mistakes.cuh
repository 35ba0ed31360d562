// When no overload takes a call's arguments, the compiler lists the candidates and hides the cause. So each call has
// one more overload, which takes only wrong arguments and uses these to say what is wrong.
#pragma once

#include <stencilkit/core/edge_rules.cuh>
#include <stencilkit/core/fields.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
inline constexpr bool is_border = std::is_convertible_v<T, borders> || std::is_convertible_v<T, full_borders>;
template <edge_rule Rule>
inline constexpr bool is_border<ruled_borders<Rule>> = true;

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

// A static_assert cannot print a number, so there is one for each pair. Each has its own line, which nvcc quotes.
template <int Src, int Dst>
struct refuse_channels {
#define STENCILKIT_REFUSE(m, n)                                                                     \
  static_assert(Src != (m) || Dst != (n), "stencilkit: the channel count is " #m " for src and " #n \
                                          " for dst; only a functor that declares whole_pixel can change it")
  STENCILKIT_REFUSE(1, 2);
  STENCILKIT_REFUSE(1, 3);
  STENCILKIT_REFUSE(1, 4);
  STENCILKIT_REFUSE(2, 1);
  STENCILKIT_REFUSE(2, 3);
  STENCILKIT_REFUSE(2, 4);
  STENCILKIT_REFUSE(3, 1);
  STENCILKIT_REFUSE(3, 2);
  STENCILKIT_REFUSE(3, 4);
  STENCILKIT_REFUSE(4, 1);
  STENCILKIT_REFUSE(4, 2);
  STENCILKIT_REFUSE(4, 3);
#undef STENCILKIT_REFUSE
};

template <int Src, int Dst>
struct refuse_ranks {
#define STENCILKIT_REFUSE(m, n)           \
  static_assert(Src != (m) || Dst != (n), \
                "stencilkit: the number of dimensions is " #m " for src and " #n " for dst; they need the same")
  STENCILKIT_REFUSE(1, 2);
  STENCILKIT_REFUSE(1, 3);
  STENCILKIT_REFUSE(2, 1);
  STENCILKIT_REFUSE(2, 3);
  STENCILKIT_REFUSE(3, 1);
  STENCILKIT_REFUSE(3, 2);
#undef STENCILKIT_REFUSE
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
