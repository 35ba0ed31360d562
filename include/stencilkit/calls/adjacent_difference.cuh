// Differences of neighbours along x, in the forms that offsets and counts need.
#pragma once

#include <stencilkit/calls/apply.cuh>
#include <stencilkit/ops/difference.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// For the source a b c:
namespace difference {

struct backward_t {};
struct forward_t {};
template <class Total>
struct forward_to_t {
  Total total;
};

inline constexpr backward_t backward{};  ///< a, b - a, c - b, as std::adjacent_difference gives
inline constexpr forward_t forward{};    ///< b - a, c - b

/// b - a, c - b, total - c. `total` is a value, or a pointer to one that is read when the work runs.
template <class Total>
forward_to_t<Total> forward_to(Total total) {
  return {total};
}

}  // namespace difference

namespace detail {

template <class T, int Rank, class Dst, class Op, class Executor>
static void subtract(const view<T, Rank>& src, const Dst& dst, difference::backward_t /*form*/, const Op& op,
                     const Executor& where) {
  stencilkit::apply(neighbour_difference<-1, Op>{op}, src, dst, border::fixed, where);
}

template <class T, int Rank, class Dst, class Op, class Executor>
static void subtract(const view<T, Rank>& src, const Dst& dst, difference::forward_t /*form*/, const Op& op,
                     const Executor& where) {
  if (src.width() > 0 && dst.width() != src.width() - 1)
    refuse("dst is ", dst.width(), " wide, but difference::forward on a src of width ", src.width(), " gives ",
           src.width() - 1);
  if (src.width() == 1 && dst.empty()) return;
  stencilkit::apply(neighbour_difference<0, Op>{op}, src, dst, border::valid, where);
}

template <class T, int Rank, class Dst, class Total, class Op, class Executor>
static void subtract(const view<T, Rank>& src, const Dst& dst, difference::forward_to_t<Total> form, const Op& op,
                     const Executor& where) {
  if constexpr (std::is_pointer_v<Total>) {
    static_assert(std::is_same_v<const std::remove_pointer_t<Total>, const T>,
                  "stencilkit: the total's pointer must have src's pixel type");
    const view<const T, 1> total(form.total, dst.empty() ? 0 : 1);
    if (!total.empty() && total.data() == nullptr) refuse("the pointer to the total is null");
    require_well_formed("dst", dst);
    if (overlap(footprint(total), footprint(dst))) refuse("the total lies in dst, which would overwrite it");
    if (!total.empty()) where.device.require_reachable("the total", total.data());
    if (where.observer != nullptr) where.observer->reads(footprint(total), 0);
    stencilkit::apply(closed_difference<Op, scalar_of<T>>{op, reader_of(total).data, src.width() - 1}, src, dst,
                      border::replicate, where);
  } else {
    const border_side total = border::constant(form.total);
    require_constant_fits<scalar_of<T>, channels_of<T>>("the total", total);
    stencilkit::apply(neighbour_difference<0, Op>{op}, src, dst, total, where);
  }
}

}  // namespace detail

/// Sets dst to `op(later, earlier)` of the neighbours in each row of `src`, channel by channel. `form` is one of
/// `difference`'s. `op` gets integers in src's own type, and its result is narrowed as `saturate` does.
/// Otherwise as `apply`; in particular, it does not work in place.
template <class T, class U, int Rank, class Form, class Op, class Where>
static auto adjacent_difference(const view<T, Rank>& src, const view<U, Rank>& dst, Form form, const Op& op,
                                const Where& where) {
  static_assert(!detail::rounds_floats<detail::parameter_of<detail::call_parameters, Op, 0>, T>,
                "stencilkit: the operation takes integers, but src holds floats; take floats, or round them first by "
                "applying sk::as<T>");
  using operand = detail::difference_operand<detail::scalar_of<T>>;
  detail::probe_call_on_host<Where, Op, operand, operand>();
  const detail::nvtx_range range("stencilkit::adjacent_difference");
  detail::with_executor(where,
                        [&](const auto& on) { detail::subtract(src, dst, form, detail::callable_on(op, on), on); });
}

/// The same with subtraction. Integers wrap if dst has their own type, and are exact in any other that holds them.
template <class T, class U, int Rank, class Form, class Where>
static void adjacent_difference(const view<T, Rank>& src, const view<U, Rank>& dst, Form form, const Where& where) {
  stencilkit::adjacent_difference(src, dst, form, detail::minus_into<detail::scalar_of<U>>{}, where);
}

STENCILKIT_END_NAMESPACE
