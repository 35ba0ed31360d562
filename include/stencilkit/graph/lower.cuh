// This flattens a functor into nodes. The type that it returns is the graph, and `node_records` gets the stages.
#pragma once

#include <stencilkit/core/complex.cuh>
#include <stencilkit/core/gaps.cuh>
#include <stencilkit/graph/signature.cuh>
#include <stencilkit/graph/wiring.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <int... Value>
using numbers = std::integer_sequence<int, Value...>;

template <int Index, class List>
using type_at = std::decay_t<decltype(item<Index>(std::declval<List&>()))>;

template <node_kind Kind, class Stage, int FirstResult, int Results, int... Inputs>
struct node {
  using stage = Stage;
  using inputs = numbers<Inputs...>;
  static constexpr node_wiring wired{Kind,
                                     FirstResult,
                                     Results,
                                     sizeof...(Inputs),
                                     upsamples<Stage>,
                                     has_reach<Stage> && stride_of<Stage> != 1,
                                     has_reach<Stage> && stride_of<Stage> != 0};

  static constexpr void write_edges(edge*& to) {
    write_edges(to, std::make_integer_sequence<int, sizeof...(Inputs)>{});
  }

 private:
  template <int... Field>
  static constexpr void write_edges(edge*& to, numbers<Field...> /*fields*/) {
    if constexpr (has_reach<Stage>) ((*to++ = {Inputs, is_centre_only<reach_for<Stage, Field>>}), ...);
    else ((*to++ = {Inputs, Kind != node_kind::fold && Kind != node_kind::alone}), ...);
  }
};

enum source_flags : unsigned char { source_has_border = 1, source_is_shifted = 2, source_is_given = 4 };

template <class... Nodes, int... Flags>
constexpr bool has_shifts(numbers<Flags...> /*sources*/) {
  return (((Flags & source_is_shifted) != 0) || ...) || ((Nodes::wired.kind == node_kind::shift) || ...);
}

// `Sources` has the source_flags of each. `Values` lists the pixel of every value so far, and `Fields` numbers those
// that the next stage gets.
template <class Sources, class Values, class Fields, class... Nodes>
struct partial_graph {
  using fields = Fields;
  template <class Others>
  using with_fields = partial_graph<Sources, Values, Others, Nodes...>;
};

// A static_assert has said what is wrong, so the rest of the functor says nothing more.
struct broken_graph {
  using fields = numbers<>;
  template <class Others>
  using with_fields = broken_graph;
};

struct node_record {
  const void* stage;
  const borders* border;
  int number;  // of its stage, from 1
};

struct node_records {
  node_record* next;
  int stages = 0;

  void add(const void* stage, const borders* border) { *next++ = {stage, border, stages}; }
};

template <class Stage, int Fields>
constexpr node_kind kind_of_stage() {
  if constexpr (is_mapping<Stage>) {
    return node_kind::map;
  } else if constexpr (has_reach<Stage>) {
    using reach = typename Stage::reach;
    constexpr int side = greatest(reach::width, reach::height);
    if (upsamples<Stage>) return node_kind::direct;
    if (stride_of<Stage> == 1 && reach::depth == 1)
      return side <= (is_window_pair<Stage> ? 33 : 17) ? node_kind::window : node_kind::alone;
    return stride_of<Stage> != 0 && greatest(side, reach::depth) <= 5 ? node_kind::direct : node_kind::alone;
  } else {
    const bool is_plain =
        stride_of<Stage> == 1 && !reaches_along_z<Stage> && !std::is_base_of_v<stage_with_gaps, Stage>;
    return is_plain && Fields == 1 ? node_kind::fold : node_kind::alone;
  }
}

template <int First, int... Index>
numbers<First + Index...> numbers_from(numbers<Index...> /*offsets*/);
template <int... First, int... Second>
numbers<First..., Second...> joined(numbers<First...>, numbers<Second...>);
template <int Last, int... Value, int... Index>
numbers<(Index + 1 == sizeof...(Value) ? Last : Value)...> with_last(numbers<Value...>, numbers<Index...>);

// The new node's results are the fields of the graph that this returns.
template <node_kind Kind, class Stage, class Sources, class... Values, class Fields, class... Nodes, class... Results,
          int... Inputs>
auto with_node(partial_graph<Sources, list<Values...>, Fields, Nodes...> /*graph*/, list<Results...> /*results*/,
               numbers<Inputs...> /*inputs*/) {
  return partial_graph<Sources, list<Values..., Results...>,
                       decltype(numbers_from<sizeof...(Values)>(places_of<Results...>{})), Nodes...,
                       node<Kind, Stage, sizeof...(Values), sizeof...(Results), Inputs...>>{};
}

template <class Graph, class Functor>
auto lower(Graph graph, const Functor& functor, const borders* border, node_records& records);

// Each branch starts from the same fields. Their results follow `Done`.
template <class Done, class Graph, class Lower, class Branch, class... Rest>
auto lower_branches(Graph graph, const Lower& lower_one, const Branch& branch, [[maybe_unused]] const Rest&... rest) {
  using after = decltype(lower_one(graph, branch));
  using done = decltype(joined(Done{}, typename after::fields{}));
  lower_one(graph, branch);
  if constexpr (sizeof...(Rest) == 0) return typename after::template with_fields<done>{};
  else return lower_branches<done>(typename after::template with_fields<typename Graph::fields>{}, lower_one, rest...);
}

template <class Stage, class Sources, class Values, int... Input, int... Field>
constexpr bool rounds_a_source(numbers<Input...> /*inputs*/, numbers<Field...> /*places*/) {
  return ((Input < int{Sources::size()} &&
           rounds_floats<typename pixel_parameter<Stage, Field>::type, type_at<Input, Values>>) ||
          ...);
}

// The given fields of `iterate` are the last sources.
template <int... Flags>
auto given_among(numbers<Flags...> /*sources*/) {
  constexpr int count = (int{(Flags & source_is_given) != 0} + ...);
  return decltype(numbers_from<int{sizeof...(Flags)} - count>(std::make_integer_sequence<int, count>{})){};
}
template <class Values, int... Value>
list<type_at<Value, Values>...> pixels_at(numbers<Value...>);

template <class Sources, class Values, int... Field, class... Nodes, class Stage>
auto lower_stage(partial_graph<Sources, Values, numbers<Field...>, Nodes...> graph, const Stage& stage,
                 [[maybe_unused]] const borders* border, [[maybe_unused]] node_records& records) {
  using inner = inner_stage<Stage>;
  using given = decltype(given_among(Sources{}));
  constexpr int count = sizeof...(Field);
  if constexpr (is_ruled<Stage> && is_mapping<inner> && !has_shifts<Nodes...>(Sources{})) {
    return lower_stage(graph, stage.stage, border, records);  // it reads nothing outside, so it needs no rule
  } else if constexpr (is_lambda_functor<inner>) {
    static_assert(never<Stage>,
                  "stencilkit: a graph, a list, argmin_into and a zip with a reduction need a struct, because the host "
                  "cannot see a lambda's type");
    return broken_graph{};
  } else if constexpr (!std::is_void_v<typename kind_of_weights<inner>::type>) {
    static_assert(never<Stage>, "stencilkit: a graph takes no complex numbers; give it their parts as two channels");
    return broken_graph{};
  } else if constexpr (upsamples<inner> && (is_wrapper<Stage> || stride_of<inner> != 1)) {
    static_assert(never<Stage>,
                  "stencilkit: a window that upsamples has no stride or dilation, nor border::ignore or extrapolate");
    return broken_graph{};
  } else if constexpr (runs_on_each<Stage, type_at<Field, Values>...>()) {
    const auto on_one = [&](auto so_far, auto field) {
      return lower_stage(typename decltype(so_far)::template with_fields<decltype(field)>{}, stage, border, records);
    };
    return lower_branches<numbers<>>(graph, on_one, numbers<Field>{}...);
  } else if constexpr (takes_given_too<Stage>(list<type_at<Field, Values>...>{},
                                              decltype(pixels_at<Values>(given{})){})) {
    using with_given = decltype(joined(numbers<Field...>{}, given{}));
    return lower_stage(typename decltype(graph)::template with_fields<with_given>{}, stage, border, records);
  } else if constexpr (!takes_fields<Stage, type_at<Field, Values>...>()) {
    static_assert(never<Stage, numbers<count>>,
                  "stencilkit: this Stage takes neither as many fields as reach it, nor one; sk::pick chooses them");
    return broken_graph{};
  } else if constexpr (rounds_a_source<inner, Sources, Values>(numbers<Field...>{},
                                                               std::make_integer_sequence<int, count>{})) {
    static_assert(never<Stage>,
                  "stencilkit: the functor takes integers, but src holds floats; take a float, or round them first "
                  "with sk::as<T>");
    return broken_graph{};
  } else {
    records.add(&stage, border);
    return with_node<kind_of_stage<Stage, count>(), Stage>(graph, results_of<Stage, type_at<Field, Values>...>{},
                                                           numbers<Field...>{});
  }
}
template <class Stage>
broken_graph lower_stage(broken_graph graph, const Stage& /*stage*/, const borders* /*border*/,
                         node_records& /*records*/) {
  return graph;
}

template <int Index, int... Value>
constexpr int number_at(numbers<Value...> /*all*/) {
  constexpr int all[] = {Value...};
  return all[Index];
}

template <class Graph, int... Field>
auto lower_piece(Graph /*graph*/, const picking<Field...>& /*piece*/, const borders* /*border*/,
                 node_records& /*records*/) {
  using fields = typename Graph::fields;
  constexpr bool exist = ((Field >= 0 && Field < int{fields::size()}) && ...);
  static_assert(exist, "stencilkit: this sk::pick names a field past the last that reaches it; they count from 0");
  if constexpr (exist) return typename Graph::template with_fields<numbers<number_at<Field>(fields{})...>>{};
  else return broken_graph{};
}

template <class Graph, class... Branches>
auto lower_piece(Graph graph, const forking<Branches...>& piece, const borders* border, node_records& records) {
  const auto lower_one = [&](auto so_far, const auto& branch) { return lower(so_far, branch, border, records); };
  return std::apply([&](const Branches&... each) { return lower_branches<numbers<>>(graph, lower_one, each...); },
                    piece.branches);
}

template <class Graph, class Functor>
auto lower_piece(Graph graph, const bordered_functor<Functor>& piece, const borders* /*border*/,
                 node_records& records) {
  return lower(graph, piece.functor, &piece.border, records);
}

template <int Count, int... Flags, int... Index>
numbers<(Flags | (Index + Count >= int{sizeof...(Flags)} ? source_is_given : 0))...> marked_as_given(numbers<Flags...>,
                                                                                                     numbers<Index...>);

template <class Sources, class Values, class Fields, int Count, class Functor>
auto lower_piece(partial_graph<Sources, Values, Fields> /*graph*/, const seeing_given<Count, Functor>& piece,
                 const borders* border, node_records& records) {
  using marked = decltype(marked_as_given<Count>(Sources{}, Fields{}));
  return lower(partial_graph<marked, Values, Fields>{}, piece.functor, border, records);
}

template <class Sources, class Values, int... Field, class... Nodes, class Combine>
auto lower_combine(partial_graph<Sources, Values, numbers<Field...>, Nodes...> graph, const Combine& combine,
                   [[maybe_unused]] const borders* border, [[maybe_unused]] node_records& records) {
  constexpr int open_loops =
      (int{Nodes::wired.kind == node_kind::shift} + ...) - (int{Nodes::wired.kind == node_kind::combine} + ...);
  if constexpr (open_loops > 1) {
    static_assert(never<Combine>, "stencilkit: the graph of over_shifts cannot hold another over_shifts");
    return broken_graph{};
  } else if constexpr (!combines<Combine>(static_cast<list<value_for<Combine, type_at<Field, Values>>...>*>(nullptr))) {
    static_assert(never<Combine>,
                  "stencilkit: the fold of over_shifts needs const init(values...), step(sum, values..., tap) and "
                  "finish(sum), with a value for each result of its graph");
    return broken_graph{};
  } else {
    using bound = bound_combine<Combine, type_at<Field, Values>...>;
    using result = decltype(std::declval<const bound&>().finish({}));
    ++records.stages;
    records.add(&combine, border);
    return with_node<node_kind::combine, Combine>(graph, typename passed_pixels<result>::type{}, numbers<Field...>{});
  }
}
template <class Combine>
broken_graph lower_combine(broken_graph graph, const Combine& /*combine*/, const borders* /*border*/,
                           node_records& /*records*/) {
  return graph;
}

template <class Sources, class Values, int... Field, class... Nodes, class Body, class Combine, class Offsets>
auto lower_piece(partial_graph<Sources, Values, numbers<Field...>, Nodes...> graph,
                 const shift_loop<Body, Combine, Offsets>& piece, const borders* border, node_records& records) {
  constexpr int last = number_at<sizeof...(Field) - 1>(numbers<Field...>{});
  using shifted = decltype(with_node<node_kind::shift, Offsets>(graph, list<type_at<last, Values>>{}, numbers<last>{}));
  using fields = decltype(with_last<Values::size>(numbers<Field...>{}, places_of<numbers<Field>...>{}));
  records.add(&piece.offsets, border);
  return lower_combine(lower(typename shifted::template with_fields<fields>{}, piece.graph, border, records),
                       piece.combine, border, records);
}

template <std::size_t Next = 0, class Graph, class... Stages>
auto lower_chain(Graph graph, const chain<Stages...>& all, const borders* border, node_records& records) {
  const auto after = lower(graph, std::get<Next>(all.stages), border, records);
  if constexpr (Next + 1 == sizeof...(Stages)) return after;
  else return lower_chain<Next + 1>(after, all, border, records);
}

template <class Graph, class Functor>
auto lower(Graph graph, [[maybe_unused]] const Functor& functor, [[maybe_unused]] const borders* border,
           [[maybe_unused]] node_records& records) {
  if constexpr (std::is_same_v<Graph, broken_graph>) {
    return graph;
  } else if constexpr (is_chain<Functor>) {
    return lower_chain(graph, functor, border, records);
  } else if constexpr (is_graph_piece<Functor>) {
    return lower_piece(graph, functor, border, records);
  } else {
    ++records.stages;
    return lower_stage(graph, functor, border, records);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
