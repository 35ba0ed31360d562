// These pieces turn chains into graphs. They only describe; graph/lower.cuh makes nodes of them.
#pragma once

#include <stencilkit/core/edge_rules.cuh>
#include <stencilkit/core/fields.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class... Branches>
struct forking : graph_piece {
  std::tuple<Branches...> branches;

  template <class Change>
  [[nodiscard]] auto changed(const Change& change) const {
    return std::apply(
        [&](const Branches&... each) { return forking<decltype(change(each))...>{{}, {change(each)...}}; }, branches);
  }
};

template <int... Field>
struct picking : graph_piece {
  template <class Change>
  [[nodiscard]] picking changed(const Change& /*change*/) const {
    return {};
  }
};

template <class Functor>
struct bordered_functor : graph_piece {
  static constexpr bool has_own_border = true;
  Functor functor;
  borders border;

  template <class Change>
  [[nodiscard]] auto changed(const Change& change) const {
    return bordered_functor<decltype(change(functor))>{{}, change(functor), border};
  }
};

// `iterate` puts this round a whole graph, whose last Count sources any stage may then take.
template <int Count, class Functor>
struct seeing_given : graph_piece {
  Functor functor;
};

}  // namespace detail

/// Gives its fields to each branch, and passes on all their results in order.
template <class... Branches>
detail::forking<Branches...> fork(const Branches&... branches) {
  static_assert(sizeof...(Branches) > 0 && (detail::is_functor<Branches>::value && ...),
                "stencilkit: each branch of sk::fork is a stage, a chain or sk::pick<...>; wrap a function of one "
                "value in sk::map(...)");
  return {{}, {branches...}};
}

/// Passes on the fields that it names, counted from 0.
template <int First, int... Rest>
inline constexpr detail::picking<First, Rest...> pick{};

/// A stage, a chain or a graph that has this border in place of the call's.
template <class Functor, std::enable_if_t<detail::is_functor<Functor>::value, int> = 0>
detail::bordered_functor<Functor> with_border(const Functor& functor, const borders& border) {
  return {{}, functor, border};
}
template <class Functor, edge_rule Rule, std::enable_if_t<detail::is_functor<Functor>::value, int> = 0>
auto with_border(const Functor& functor, const ruled_borders<Rule>& border) {
  return with_border(detail::under_rule(functor, border), border.others);
}

/// A source that has this border round it, whatever the call's or a stage's is. The maps that come first see it too.
template <class Field, std::enable_if_t<!detail::is_functor<Field>::value, int> = 0>
bordered_field<Field> with_border(const Field& field, const borders& border) {
  return {field, border};
}

STENCILKIT_END_NAMESPACE
