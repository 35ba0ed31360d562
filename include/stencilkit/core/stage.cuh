// A stage is a window, a fold or an unbound built-in. Binding it to a pixel type gives what a kernel runs.
#pragma once

#include <stencilkit/core/fold_on_fields.cuh>
#include <stencilkit/core/separable.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// An unbound stage binds to one type for each size class. A class has its own kernels, and serves the smaller ones too.
enum class size_class : unsigned char {
  usual,  // the weights travel in the functor
  large,  // for many taps: the weights are uploaded
  wide    // the sums are wider, too
};

// A built-in that owns host data, or picks its sum's type by the pixel's. It stays on the host, and has:
//   reach()                                   its margins
//   bind<Scalar, Channels, Edition>(tables)   a bound_fold or a fold_pair; `tables` gets weights to the device
// One that has more size classes than the usual hides the members below.
struct unbound_stage {
  template <class Scalar>
  static constexpr bool has_large = false;
  template <class Scalar>
  static constexpr bool has_wide = false;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return size_class::usual;
  }
};

// No tile of a fused pass can run such a built-in. Its stride is not one number, so it gets a pass of its own.
struct lone_stage : unbound_stage {
  static constexpr spacing stride{};
};

template <class F>
inline constexpr bool is_unbound = std::is_base_of_v<unbound_stage, F>;
template <class F>
inline constexpr bool is_stage = has_reach<F> || is_fold<F> || is_unbound<F>;

// A chain may hold these beside its stages. Each has `changed(change)`, which puts change(functor) for those inside it.
struct graph_piece {
  static constexpr bool has_own_border = false;
};
template <class F>
inline constexpr bool is_graph_piece = std::is_base_of_v<graph_piece, F>;

// Such a window has an unbound form too, which is faster once the window outgrows the registers.
template <class F, class = void>
inline constexpr bool has_unbound_form = false;
template <class F>
inline constexpr bool has_unbound_form<F, std::void_t<decltype(std::declval<const F&>().as_unbound())>> = true;

// For some sizes such a stage is a faster window. try_as_window(use) then calls use(window), and returns true.
template <class F>
inline constexpr bool may_be_a_window = false;

// This type says which size classes a stage has.
template <class Stage>
using size_classes_of = std::conditional_t<is_unbound<Stage>, Stage, unbound_stage>;

template <class Scalar, class Stage>
size_class size_class_for([[maybe_unused]] const Stage& stage) {
  if constexpr (is_unbound<Stage>) return stage.template needs<Scalar>();
  else if constexpr (has_unbound_form<Stage>) return size_class_for<Scalar>(stage.as_unbound());
  else return size_class::usual;
}

template <class Stage>
margins reach_of([[maybe_unused]] const Stage& stage) {
  static_assert(!is_graph_piece<Stage>, "stencilkit: reach_of, pieces and slabs take a stage or a chain, and no graph");
  if constexpr (is_graph_piece<Stage>) return {};
  else if constexpr (is_unbound<Stage>) return stage.reach();
  else if constexpr (is_fold<Stage>) return margins_round("the fold", stage.size(), anchor_of(stage));
  else return margins_of<typename Stage::reach>();
}

// An unbound stage that holds another, and has its reach and its size classes.
template <class Base, class Stage>
struct holding_stage : Base {
  Stage stage;

  template <class Scalar>
  static constexpr bool has_large = size_classes_of<Stage>::template has_large<Scalar>;
  template <class Scalar>
  static constexpr bool has_wide = size_classes_of<Stage>::template has_wide<Scalar>;

  template <class Scalar>
  [[nodiscard]] size_class needs() const {
    return size_class_for<Scalar>(stage);
  }

  [[nodiscard]] margins reach() const { return reach_of(stage); }
};

template <class Functor, class Scalar, int Channels>
struct bound_window {
  using scalar = Scalar;
  using functor_reach = typename Functor::reach;
  using result = window_result<Functor, pixel<Scalar, Channels>>;
  static constexpr int channels = Channels, stride = stride_of<Functor>;

  Functor functor;
  margins reach = margins_of<functor_reach>();
};

template <class T>
inline constexpr bool is_bound_window = false;
template <class Functor, class Scalar, int Channels>
inline constexpr bool is_bound_window<bound_window<Functor, Scalar, Channels>> = true;

// Names a window functor and its fields, for the probes.
template <class Functor, class... Pixels>
struct window_call {
  Functor functor;
};

// This stands in for the planner where only types are wanted.
struct no_tables {
  template <class Held, class Values>
  const Held* upload(const Values& /*values*/) const {
    return nullptr;
  }
  template <class Held, class T>
  [[nodiscard]] const Held* borrow(const view<const T, 2>& /*values*/, bool /*flipped*/) const {
    return nullptr;
  }
  template <class Bound>
  void require_runnable() const {}
};

template <class Scalar, int Channels, size_class SizeClass = size_class::usual, class Stage, class Tables>
auto bind(const Stage& stage, const Tables& tables) {
  if constexpr (is_unbound<Stage>) {
    return stage.template bind<Scalar, Channels, SizeClass>(tables);
  } else if constexpr (is_fold<Stage>) {
    static_assert(fold_fits<Stage, Scalar, Channels>());
    tables.template require_runnable<bound_fold<Stage, Scalar, Channels>>();
    return bound_fold<Stage, Scalar, Channels>{stage, reach_of(stage)};
  } else {
    static_assert(!is_lambda_functor<Stage>,
                  "stencilkit: a chain or border::full needs a struct, because the host cannot see a lambda's type");
    static_assert(takes_windows<Stage>(samples_for<Stage, pixel<Scalar, Channels>>{}),
                  "stencilkit: a functor needs template <class Window> auto operator()(Window in) const");
    tables.template require_runnable<window_call<Stage, pixel<Scalar, Channels>>>();
    return bound_window<Stage, Scalar, Channels>{stage};
  }
}

// A wrapper changes how a stage is laid over the image. It is bound only to learn its result type.
struct any_wrapper : unbound_stage {
  static constexpr int stride = 0;  // so it is fused with no other stage
};

template <class Stage>
struct stage_wrapper : any_wrapper {
  Stage stage;

  [[nodiscard]] margins reach() const { return reach_of(stage); }

  template <class Scalar, int Channels, size_class SizeClass, class Tables>
  [[nodiscard]] auto bind(const Tables& tables) const {
    return detail::bind<Scalar, Channels>(stage, tables);
  }
};

template <class Stage>
inline constexpr bool is_wrapper = std::is_base_of_v<any_wrapper, Stage>;

template <class Stage>
const auto& inner_of(const Stage& stage) {
  if constexpr (is_wrapper<Stage>) return inner_of(stage.stage);
  else return stage;  // NOLINT(bugprone-return-const-ref-from-parameter): the callers pass no temporary
}
template <class Stage>
using inner_stage = std::decay_t<decltype(inner_of(std::declval<const Stage&>()))>;

// The pixel that a stage passes on.
template <class Stage, class Scalar, int Channels>
struct stage_output {
  using result = typename decltype(detail::bind<Scalar, Channels>(std::declval<const Stage&>(), no_tables{}))::result;
  using scalar = passed_scalar<result>;
  static constexpr int channels = channels_of<result>;
  static_assert(!is_list<result>, "stencilkit: here a stage gives one result, and not several");
};

template <class Result>
using passed_pixel = pixel<passed_scalar<Result>, channels_of<Result>>;

// The same on any number of fields. A window or a fold takes several.
template <class Stage, class Pixel, class... Others>
auto pixel_after() {
  if constexpr (sizeof...(Others) == 0) {
    return passed_pixel<typename stage_output<Stage, scalar_of<Pixel>, channels_of<Pixel>>::result>{};
  } else if constexpr (!has_reach<Stage>) {
    return passed_pixel<typename bound_fold_on_fields<Stage, Pixel, Others...>::result>{};
  } else {
    using result = window_result<Stage, Pixel, Others...>;
    static_assert(!is_list<result>, "stencilkit: here a stage gives one result, and not several");
    return passed_pixel<result>{};
  }
}
template <class Stage, class... Pixels>
using output_of_stage = decltype(pixel_after<inner_stage<Stage>, Pixels...>());

}  // namespace detail
STENCILKIT_END_NAMESPACE
