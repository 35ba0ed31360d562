// Folds a stencil's outputs into one value, without storing them.
#pragma once

#include <stencilkit/calls/piece.cuh>
#include <stencilkit/calls/reductions.cuh>
#include <stencilkit/plan/make_plan.cuh>
#include <stencilkit/runtime/run_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The host cannot see what a lambda returns.
template <class T, class Input, class... Stages>
constexpr int channels_given(const std::tuple<const Stages&...>* /*stages*/) {
  constexpr std::size_t last = sizeof...(Stages) - 1;
  using stage = inner_stage<std::tuple_element_t<last, std::tuple<Stages...>>>;
  if constexpr (!is_lambda_functor<stage>) return channels_of<pixel_before<last + 1, Input, Stages..., centre_only>>;
  else if constexpr (is_whole_pixel<stage>) return channels_of<T>;
  else return last == 0 ? Input::channels : channels_of<pixel_before<last, Input, Stages...>>;
}

// A sum is taken in a type that suits its terms, and the other reductions in one that suits their answer.
template <class T, class Op, class Input, class... Stages>
auto total_for(const std::tuple<const Stages&...>* /*stages*/) {
  constexpr std::size_t last = sizeof...(Stages) - 1;
  if constexpr (!std::is_same_v<Op, add>) return total_of<T>{};
  else if constexpr (is_lambda_functor<inner_stage<std::tuple_element_t<last, std::tuple<Stages...>>>>)
    return block_sum<void>::type{};
  else return typename block_sum<scalar_of<pixel_before<last + 1, Input, Stages..., centre_only>>>::type{};
}

template <intent Intent, class Functor, class Sources, class T, class Op, class Executor>
static launch_plan reduce_sources(const Functor& functor, const Sources& sources, const reduction<T, Op>& to,
                                  const borders& border, const Executor& where) {
  using first = std::tuple_element_t<0, Sources>;
  const auto stages = tied_stages(functor);
  const auto input = stage_input_of(sources);
  constexpr int channels =
      channels_given<T, decltype(stage_input_of(sources))>(static_cast<decltype(stages)*>(nullptr));
  static_assert(channels_of<T> == 1 || channels_of<T> == channels,
                "stencilkit: the answer is one number, or has as many channels as the functor gives");

  const field_names from{"src", std::tuple_size_v<Sources>};
  const output_area area = checked_sources<false>(from, sources, border, stages);
  bool has_outputs = !area.empty();  // NOLINT(misc-const-correctness): a channel count of 0 changes it
  if constexpr (first::has_any_count) {
    index_t count = 0;
    each_field(sources,
               [&](const auto& one, std::size_t /*index*/) { count = stencilkit::max(count, one.memory.channels()); });
    require_channels(from, sources, "another field", count, true);
    has_outputs &= count > 0;
  }
  const view<T, 1> answers = answers_at(to.answer, first::stacks == stack::items ? input.part.depth : 1);
  if (answers.empty()) return {};
  require_all_reachable(from, sources, where);
  where.device.require_reachable("the answer", to.answer);
  if (call_observer* const observer = observer_of<Intent>(where)) {
    describe_sources(*observer, sources);
    observer->gives(samples(answers), 1);
    observer->computes(cells_in(area));
  }

  using total = decltype(total_for<T, Op, decltype(stage_input_of(sources))>(static_cast<decltype(stages)*>(nullptr)));
  using totals = pixel<total, channels>;
  static_cast<void>(operation_fits<T, Op>());
  const auto sink = sink_for<total, channels>(to, where);

  call_plan plan(where.device.model());
  const auto planner = planner_for<Intent, first::rank, first::stacks>(plan, where);
  if (has_outputs) make_plan<false>(planner, input, border, sink, stages);
  may_keep_scratch(planner);
  if (!plan.block_totals.are_joined)
    add_totals_pass<typename decltype(sink)::wide>(planner, answers.data(), answers.width(),
                                                   static_cast<const totals*>(plan.block_totals.first),
                                                   plan.block_totals.count, sink.so_far, sink.join);
  return run_plan<Intent>(plan, where, footprints_of(sources), std::array{footprint(answers)});
}

template <intent Intent, bool IsAdapted = false, class Functor, class Sources, class T, class Op, class Where>
static auto reduce_typed(const Functor& functor, const Sources& sources, const reduction<T, Op>& to,
                         const borders& border, const Where& where) {
  using answers = decltype(inputs_of(view<T, 1>{}));
  constexpr bool must_adapt = !IsAdapted && needs_adapting<Functor, Sources, answers>;
  if constexpr (runs_as_graph<Functor, Sources, must_adapt>()) {
    return apply_graph<Intent>(functor, sources, std::make_tuple(to), border, where, "the answer");
  } else if constexpr (must_adapt) {
    using adapted = adapter<Functor, Sources, answers>;
    static_assert(!is_complex<T> || std::is_same_v<Op, add>, "stencilkit: a complex answer is a sum");
    const auto on_parts = adapted::functor(functor);
    if constexpr (adapted::is_complex)
      static_assert(channels_given<T, decltype(stage_input_of(sources))>(
                        static_cast<decltype(tied_stages(on_parts))*>(nullptr)) == channels_of<T>,
                    "stencilkit: the answer is complex if the functor's results are, and real if they are real");
    return reduce_typed<Intent, true>(on_parts, adapted::fields(sources), to, adapted::border(border), where);
  } else if constexpr (sources_fit<unwrapped<Functor>, false>(static_cast<Sources*>(nullptr))) {
    probe_functor_on_host<Where, unwrapped<Functor>, Sources>();
    probe_call_on_host<Where, Op, total_of<T>, total_of<T>>();
    return with_executor(where,
                         [&](const auto& on) { return reduce_sources<Intent>(functor, sources, to, border, on); });
  } else {
    return launch_plan{};
  }
}

// Only the graph kernel tells its sinks where each output lies, and takes several.
template <intent Intent, class Functor, class Sources, class To, class Where>
static auto reduce_typed(const Functor& functor, const Sources& sources, const To& to, const borders& border,
                         const Where& where) {
  return reduce_in_graph<Intent>(functor, sources, outputs_in(to), border, where, "the answer");
}

template <intent Intent, class Functor, class Src, class To, class Where>
static auto reduce_checked(const Functor& functor, const Src& src, const To& to, const borders& border,
                           const Where& where) {
  if constexpr (std::is_pointer_v<To>) {
    return reduce_checked<Intent>(functor, src, sum_into(to), border, where);
  } else if constexpr (!only_reduces<To>) {
    static_assert(never<To>, "stencilkit: reduce takes a pointer to its answer, or sk::max_into(pointer) or the like");
    return launch_plan{};
  } else if constexpr (is_piece<Src>) {
    return with_piece(functor, src, border,
                      [&](const auto& placed, const auto& sources, const borders& sides, const cuboid& /*outputs*/) {
                        return reduce_typed<Intent>(placed, sources, to, sides, where);
                      });
  } else {
    return reduce_typed<Intent>(functor, inputs_of(src), to, border, where);
  }
}

// The blocks of one launch leave the totals. A rule takes several, so its outputs go to scratch and this stage reads
// them.
struct same_pixel {
  using reach = radius<0>;

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    return in(0);
  }
};

template <>
inline constexpr bool is_linear<same_pixel> = true;

}  // namespace detail

/// Folds the outputs that `apply` would compute, and so not those that border::fixed would copy.
///
/// A sum is exact on integers and is taken in double on floats, and is then narrowed once, as `saturate` does. For the
/// other reductions each output is narrowed so to the answer's type, or to int or float if that has under 32 bits.
///
/// `to` is a pointer, which gets the sum, or comes from `sum_into`, `min_into`, `max_into` or `into`. It points to
/// memory that `where` can reach: one value, or one for each item of a batch. A number takes in every channel, and a
/// pixel keeps them apart. With no outputs it gets the identity. The same call gives the same bits on the same device.
/// Otherwise as `apply`; it always needs some scratch.
template <class Functor, class Src, class To, class Where>
static auto reduce(const Functor& functor, const Src& src, const To& to, const borders& border, const Where& where) {
  const detail::nvtx_range range("stencilkit::reduce");
  detail::reduce_checked<detail::intent::run>(detail::taking_arrays<Src>(functor), src, to, border, where);
}
template <class Functor, class Src, class To, edge_rule Rule, class Where>
static auto reduce(const Functor& functor, const Src& src, const To& to, const ruled_borders<Rule>& border,
                   const Where& where) {
  stencilkit::reduce(detail::under_rule(functor, border) | detail::same_pixel{}, src, to, border.others, where);
}

// This overload only names the mistake.
template <class Functor, class Src, class To, class... Last, detail::if_ends_wrongly<Functor, Last...> = 0>
void reduce(const Functor& /*functor*/, const Src& /*src*/, const To& /*to*/, const Last&... /*last*/) {
  if constexpr (detail::is_given_fields<To>) detail::refuse_given<To>();
  else detail::refuse_ending<Last...>();
}

/// What `reduce` would run with these arguments, and why.
template <class Functor, class Src, class To, class Where>
static launch_plan plan_reduce(const Functor& functor, const Src& src, const To& to, const borders& border,
                               const Where& where) {
  return detail::reduce_checked<detail::intent::plan>(detail::taking_arrays<Src>(functor), src, to, border, where);
}
template <class Functor, class Src, class To, edge_rule Rule, class Where>
static launch_plan plan_reduce(const Functor& functor, const Src& src, const To& to, const ruled_borders<Rule>& border,
                               const Where& where) {
  return stencilkit::plan_reduce(detail::under_rule(functor, border) | detail::same_pixel{}, src, to, border.others,
                                 where);
}

STENCILKIT_END_NAMESPACE
