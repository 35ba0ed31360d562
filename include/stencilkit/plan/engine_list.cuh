// These pick from a list of engines, at compile time, those that could solve one problem.
#pragma once

#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class... Items>
struct type_list {};

// Only its type is used.
template <class... First, class... Second>
type_list<First..., Second...> operator+(type_list<First...>, type_list<Second...>);

template <problem_kind Kind, class... Engines>
struct serving {
  template <problem_kind Asked>
  using engines_for = std::conditional_t<Asked == Kind, type_list<Engines...>, type_list<>>;
};

// Each of Rows is a `serving`, or another list.
template <class... Rows>
struct engine_list {
  template <problem_kind Asked>
  using engines_for = decltype((type_list<>{} + ... + typename Rows::template engines_for<Asked>{}));
};

// `engines` are those that can be picked. If all of them decline, `why_not` may say why the others could not.
template <class Options, class Problem, class Engines>
struct shortlist {
  using engines = type_list<>;
  static constexpr bool is_certain = false;
  static constexpr const char* why_not = nullptr;
};

template <class Options, class Problem, class First, class... Rest>
struct shortlist<Options, Problem, type_list<First, Rest...>> {
  static constexpr fit first = fit_of<First, Options, Problem>();
  using rest = shortlist<Options, Problem, std::conditional_t<first.is_certain, type_list<>, type_list<Rest...>>>;

  using engines =
      decltype(std::conditional_t<first.is_possible, type_list<First>, type_list<>>{} + typename rest::engines{});
  static constexpr bool is_certain = first.is_certain || rest::is_certain;
  static constexpr const char* why_not = first.why_not != nullptr ? first.why_not : rest::why_not;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
