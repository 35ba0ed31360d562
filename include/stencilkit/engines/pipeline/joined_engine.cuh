// This engine gives the pipeline the time steps of several fields, or of a chain whose stages read given fields.
#pragma once

#include <stencilkit/engines/pipeline/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Reach>
inline constexpr bool has_no_corners =
    is_star<Reach> || int{Reach::width > 1} + int{Reach::height > 1} + int{Reach::depth > 1} < 2;

template <class... Each>
struct common_reach {
  using all = reaches<Each...>;
  static constexpr bool is_even = all::left == all::right && all::up == all::down && all::front == all::back;
  using type = std::conditional_t<
      is_even && (has_no_corners<Each> && ...), star<all::left, all::up, all::front>,
      reach<range<-all::left, all::right>, range<-all::up, all::down>, range<-all::front, all::back>>>;
};

template <class Problem>
struct joined_setup;

template <bool IsJoined, class Rule, class... Stages, class First, class... Rest>
struct joined_setup<steps_problem<IsJoined, Rule, list<Stages...>, First, Rest...>> {
  using problem = steps_problem<IsJoined, Rule, list<Stages...>, First, Rest...>;
  using scalar = typename First::reader::scalar;
  static constexpr int changing = problem::changing, fields = 1 + sizeof...(Rest);

  // The given fields join too if all fit, since a step that read them from memory would wait for them.
  static constexpr bool has_one_channel = First::reader::channels == 1;
  static constexpr bool all_join =
      has_one_channel && fields <= 4 && (std::is_same_v<typename Rest::value, typename First::value> && ...);
  static constexpr int joined = all_join ? fields : changing, channels = joined * First::reader::channels;
  static constexpr bool are_alike =
      changing == 1 || (has_one_channel && changing <= 4 &&
                        ((!Rest::changes || std::is_same_v<typename Rest::value, typename First::value>) && ...));
  static constexpr bool are_plain = std::is_same_v<typename First::stored, scalar> &&
                                    ((!Rest::changes || std::is_same_v<typename Rest::stored, scalar>) && ...) &&
                                    declared_channels<typename First::reader> == 0 &&
                                    ((declared_channels<typename Rest::reader> == 0) && ...) &&
                                    !(is_lambda_functor<decltype(Stages::window)> || ...);

  template <class Stage, int Place>
  using taking = std::conditional_t<(Place < Stage::places::size()), Stage, step_stage<centre_only, 0>>;
  template <int Place>
  using in_all_stages = typename common_reach<typename taking<Stages, Place>::template reach_in<Place>...>::type;
  template <int... Joined, int... Apart>
  static joined_step<list<Stages...>, joined,
                     reaches<typename common_reach<in_all_stages<Joined>...>::type, in_all_stages<joined + Apart>...>,
                     (int{joined > 1 && is_centre_only<in_all_stages<Joined>>} + ...)>
      step_of(std::integer_sequence<int, Joined...>, std::integer_sequence<int, Apart...>);
  using step =
      decltype(step_of(std::make_integer_sequence<int, joined>{}, std::make_integer_sequence<int, fields - joined>{}));

  static constexpr bool is_3d = step::reach::depth > 1;
  static constexpr pipeline_traits traits() {
    auto own = pipeline_traits::of_window<step, pixel<scalar, are_alike ? channels : 1>>(is_3d);
    own.other_fields = fields - joined;
    return own;
  }

  static constexpr bool has_two_steps(int rank) {
    return are_alike && pipeline_tuning::usual(traits(), rank, is_3d, true).steps > 1;
  }
  static constexpr bool suits(int rank, index_t cells) {
    return has_two_steps(rank) && traits().widest_stage.levels <= 2 &&
           cells >= pipeline_tuning::fewest_fused_cells(traits(), true, is_3d, false);
  }
};

struct joined_pipeline_engine {
  static constexpr const char* name = "pipeline";

  template <class Options>
  static constexpr bool is_allowed = pipeline_engine<>::is_allowed<Options>;

  template <class Options, class Problem>
  static constexpr fit fits() {
    using setup = joined_setup<Problem>;
    if constexpr ((!Problem::is_joined && (setup::joined == 1 || Problem::stages_type::size > 1)) ||
                  Problem::rule_type::has_test)
      return fit::never();
    else if constexpr (!setup::are_alike || !setup::are_plain)
      return fit::never("only the steps of up to four plain views of one type and one channel share a pipeline");
    else return !setup::has_two_steps(Options::rank) ? fit::never("two steps do not fit in registers") : fit::maybe();
  }

  template <class Planner, class Problem>
  static verdict propose(const Planner& planner, const Problem& problem) {
    using setup = joined_setup<Problem>;
    if (problem.is_heavy) return verdict::declined();
    return propose<setup>(planner, problem, std::make_integer_sequence<int, setup::changing>{},
                          std::make_integer_sequence<int, setup::joined>{},
                          std::make_integer_sequence<int, setup::fields - setup::joined>{});
  }

 private:
  template <class Setup, class Planner, class Problem, int... Changing, int... Joined, int... Apart>
  static verdict propose(const Planner& planner, const Problem& problem,
                         std::integer_sequence<int, Changing...> /*changing*/,
                         std::integer_sequence<int, Joined...> /*joined*/,
                         std::integer_sequence<int, Apart...> /*apart*/) {
    using scalar = typename Setup::scalar;
    using step = typename Setup::step;
    constexpr int count = Setup::joined, stages = Problem::stages_type::size;
    const auto& fields = problem.fields;

    const auto ring = [&](margins reach) { return where_mode_is(border_mode::fixed, problem.border, reach); };
    if (unpack(problem.stages, [&](const auto&... each) {
          return (!(ring(reach_of(each.window)) == ring(margins_of<typename step::reach>())) || ...);
        }))
      return verdict::declined("border::fixed holds a ring of another width for each stage");

    borders border = *fields.first.border;
    for (const auto side :
         {&borders::left, &borders::right, &borders::top, &borders::bottom, &borders::front, &borders::back}) {
      const border_side& first = fields.first.border->*side;
      if (unpack(fields, [&](const auto&... each) { return ((each.border->*side == first) && ...); })) continue;
      if (sizeof...(Apart) > 0) return verdict::declined("the fields have constants of their own");
      border.*side =
          border_side(pixel<scalar, count>{(item<Joined>(fields).border->*side).template value<scalar>(0)...});
    }

    const auto into = [](const auto& to) {
      return view_sink<scalar, Setup::channels / Setup::joined>{const_cast<scalar*>(to.data), to.pitch, to.plane_pitch};
    };
    const auto joined = [&] {
      if constexpr (count == 1) return std::make_pair(fields.first.from, into(fields.first.to));
      else
        return std::make_pair(joined_reader<scalar, count>{{}, {item<Joined>(fields).from...}},
                              splitting_sink<scalar, Setup::changing, count>{{into(item<Changing>(fields).to)...}});
    }();
    const extent<3> size = problem.size;
    using input_type = stage_input<field<decltype(joined.first)>, field<decltype(item<count + Apart>(fields).from)>...>;
    const input_type input{{{joined.first}, {item<count + Apart>(fields).from}...},
                           image_part{size.width, size.height, {}, size.depth}.whole()};

    const step whole{problem.stages};
    const std::tuple<const step&> tied(whole);
    const index_t most = stencilkit::min(problem.rule.at_most, pipeline_tuning::most_steps) * stages;
    const verdict fused = pipeline_engine<>::propose(
        planner, group_problem<true, fusing::anything, input_type, decltype(joined.second), step>{
                     input, border, joined.second, tied, most});
    if (fused.is_accepted) problem.planned = {planner.plan.passes.end()[-1].launch.variant.steps /= stages};
    return fused;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
