// Differences of neighbours along one axis, in the forms that offsets and counts need.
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

template <class Form, int Axis>
struct along_t {
  Form form;
};

/// One of those forms between rows, or between the slices of a volume.
template <class Form>
along_t<Form, 1> along_y(Form form) {
  return {form};
}
template <class Form>
along_t<Form, 2> along_z(Form form) {
  return {form};
}

}  // namespace difference

namespace detail {

template <int Axis>
index_t length_along(const image_part& part) {
  return Axis == 0 ? part.asked.width : (Axis == 1 ? part.asked.height : part.asked.depth);
}

template <int Axis, class Src, class Dst, class Op, class Executor>
static void subtract(const Src& src, const Dst& dst, difference::backward_t /*form*/, const Op& op,
                     const Executor& where) {
  stencilkit::apply(neighbour_difference<-1, Op, Axis>{op}, src, dst, border::fixed, where);
}

template <int Axis, class Src, class Dst, class Op, class Executor>
static void subtract(const Src& src, const Dst& dst, difference::forward_t /*form*/, const Op& op,
                     const Executor& where) {
  constexpr const char *adjectives[] = {"wide", "high", "deep"}, *nouns[] = {"width", "height", "depth"};
  const index_t given = length_along<Axis>(input_of(src).part), found = length_along<Axis>(input_of(dst).part);
  if (given > 0 && found != given - 1)
    refuse("dst is ", found, " ", adjectives[Axis], ", but difference::forward on a src of ", nouns[Axis], " ", given,
           " gives ", given - 1);
  stencilkit::apply(neighbour_difference<0, Op, Axis>{op}, src, dst, border::valid, where);
}

template <int Axis, class Src, class Dst, class Total, class Op, class Executor>
static void subtract(const Src& src, const Dst& dst, difference::forward_to_t<Total> form, const Op& op,
                     const Executor& where) {
  using pixel_type = typename decltype(input_of(src))::element;
  if constexpr (std::is_pointer_v<Total>) {
    static_assert(std::is_same_v<const std::remove_pointer_t<Total>, const pixel_type> && !is_complex<pixel_type>,
                  "stencilkit: the total's pointer must have src's pixel type; a complex total is given by value");
    static_assert(list_kind_of<decltype(input_of(src))> == list_kind::none,
                  "stencilkit: for a list, the total is a value");
    const auto written = input_of(dst).memory;
    const view<const pixel_type, 1> total(form.total, written.empty() ? 0 : 1);
    if (!total.empty() && total.data() == nullptr) refuse("the pointer to the total is null");
    require_well_formed("dst", written);
    if (overlap(footprint(total), footprint(written))) refuse("the total lies in dst, which would overwrite it");
    if (!total.empty()) where.device.require_reachable("the total", total.data());
    if (where.observer != nullptr) where.observer->reads(footprint(total), 0);
    const closed_difference<Op, read_as<scalar_of<pixel_type>>, Axis> closed{
        op, reader_of(total).data, length_along<Axis>(input_of(src).part) - 1, channels_of<pixel_type> > 1 ? 1 : 0};
    stencilkit::apply(closed, src, dst, border::replicate, where);
  } else {
    const border_side total = border::constant(form.total);
    require_constant_fits<scalar_of<pixel_type>, channels_of<pixel_type>>("the total", total);
    stencilkit::apply(neighbour_difference<0, Op, Axis>{op}, src, dst, total, where);
  }
}

template <int, class Src, class Dst, class Form, int Axis, class Op, class Executor>
static void subtract(const Src& src, const Dst& dst, difference::along_t<Form, Axis> along, const Op& op,
                     const Executor& where) {
  subtract<Axis>(src, dst, along.form, op, where);
}

template <class Field>
using element_of = typename decltype(input_of(std::declval<const Field&>()))::element;

}  // namespace detail

/// Sets dst to `op(later, earlier)` of the neighbours in each row of `src`, channel by channel. `form` is one of
/// `difference`'s. `op` gets integers in src's own type, and its result is narrowed as `saturate` does.
/// Otherwise as `apply`; in particular, it does not work in place.
template <class Src, class Dst, class Form, class Op, class Where>
static auto adjacent_difference(const Src& src, const Dst& dst, Form form, const Op& op, const Where& where) {
  using namespace detail;
  static_assert(is_destination<Src> && is_destination<Dst>,
                "stencilkit: adjacent_difference takes views, mdspans or batches");
  using pixel_type = std::remove_const_t<element_of<Src>>;
  static_assert(!rounds_floats<parameter_of<call_parameters, Op, 0>, pixel_type>,
                "stencilkit: the operation takes integers, but src holds floats; take floats, or round them first by "
                "applying sk::as<T>");
  using operand =
      std::conditional_t<is_complex<pixel_type>, pixel_type, difference_operand<read_as<scalar_of<pixel_type>>>>;
  probe_call_on_host<Where, Op, operand, operand>();
  const nvtx_range range("stencilkit::adjacent_difference");
  with_executor(where, [&](const auto& on) { subtract<0>(src, dst, form, callable_on(op, on), on); });
}

/// The same with subtraction. Integers wrap if dst has their own type, and are exact in any other that holds them.
template <class Src, class Dst, class Form, class Where>
static void adjacent_difference(const Src& src, const Dst& dst, Form form, const Where& where) {
  stencilkit::adjacent_difference(src, dst, form, detail::minus_into<detail::scalar_of<detail::element_of<Dst>>>{},
                                  where);
}

STENCILKIT_END_NAMESPACE
