// The slow path of the built-ins on floats.
//
// Plain arithmetic is right unless a step overflows or a NaN gets where it should not, and then its result is NaN,
// infinite or nearly so. Kernels therefore run the plain form, test each result with one instruction, and compute the
// suspect ones again with care.
//
// A window's call operator is always right, and `quick(window)` is its plain form. A fold's steps are its plain form,
// and `weight(tap)` says that it is a weighted sum, which careful_sum can repeat.
#pragma once

#include <stencilkit/core/functor.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Each built-in sets it for its own type, so that a user's functor that derives from one keeps its own call operator.
template <class Functor>
inline constexpr bool has_quick_form = false;

// Functor is a type or a reference.
template <class Functor>
struct quick_window {
  using reach = typename std::decay_t<Functor>::reach;
  static constexpr bool whole_pixel = is_whole_pixel<std::decay_t<Functor>>;
  Functor functor;

  template <class Finder>
  void find_scratch(Finder& find) const {
    find(functor);
  }

  template <class Window>
  STENCILKIT_INLINE auto operator()(const Window& in) const {
    return functor.quick(in);
  }
};

template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
STENCILKIT_INLINE bool is_suspect(Real result) {
  return !(std::fabs(result) < limits<Real>::max() * static_cast<Real>(1 - 0x1p-10));
}
template <class Real, int N>
STENCILKIT_INLINE bool is_suspect(const pixel<Real, N>& result) {
  bool found = false;
  STENCILKIT_UNROLL
  for (int c = 0; c < N; ++c) found |= is_suspect(result[c]);
  return found;
}
template <class Result, int Count>
STENCILKIT_INLINE bool is_suspect(const Result (&results)[Count]) {
  bool found = false;
  STENCILKIT_UNROLL
  for (const Result& result : results) found |= is_suspect(result);
  return found;
}

// sum / scale, where the scale is a power of two. A result that only `roundings` set apart from the largest number is
// that number, so that a mean of such numbers is neither infinite nor off by a place.
template <class Real>
STENCILKIT_INLINE Real unscaled(Real sum, Real scale, int roundings) {
  const Real top = limits<Real>::max() * scale;
  const Real error = top * (limits<Real>::epsilon() / 2 * static_cast<Real>(stencilkit::min(roundings, 1 << 14)));
  return std::fabs(std::fabs(sum) - top) < error ? std::copysign(limits<Real>::max(), sum) : sum * (1 / scale);
}

// A weighted sum that skips weights of 0, and overflows only if its result does. Where the plain sum is not suspect,
// the two have the same bits.
template <class Real>
class careful_sum {
 public:
  STENCILKIT_INLINE void add(Real weight, Real value) {
    if (weight == 0) return;
    plain_ = std::fma(weight, value, plain_);
    scaled_ = std::fma(weight, value * scale, scaled_);
    ++terms_;
  }

  // No later term can change it then.
  [[nodiscard]] STENCILKIT_INLINE bool is_nan() const { return std::isnan(scaled_); }

  [[nodiscard]] STENCILKIT_INLINE Real result() const {
    return is_suspect(plain_) ? unscaled<Real>(scaled_, +scale, terms_ - 1) : plain_;
  }

 private:
  static constexpr Real scale = static_cast<Real>(std::is_same_v<Real, float> ? 0x1p-64 : 0x1p-512);

  Real plain_ = 0, scaled_ = 0;
  int terms_ = 0;
};

// A larger window is read from memory, where a loop can reach it, and a copy would take too much of the stack.
template <class Reach>
inline constexpr bool may_be_in_registers = Reach::width * Reach::height <= 11 * 11;

// What a window yields at each tap, in row order, for a loop that is not unrolled.
template <class Reach, class Window>
struct gathered_taps {
  static constexpr int count = Reach::width * Reach::height;
  decltype(std::declval<const Window&>()(0, 0)) values[count];

  STENCILKIT_INLINE explicit gathered_taps(const Window& in) {
    STENCILKIT_UNROLL
    for (int i = 0; i < count; ++i) values[i] = read(in, i);
  }

  static STENCILKIT_INLINE auto read(const Window& in, int i) {
    return in(i % Reach::width - Reach::left, i / Reach::width - Reach::up);
  }
};

// `quick` if that is not suspect, else the careful sum of the window's taps.
template <class Reach, class Real, class Weight, class Window>
STENCILKIT_INLINE Real checked_sum(Real quick, const Weight* weights, const Window& in) {
  using taps = gathered_taps<Reach, Window>;
  if (is_integer<typename Window::scalar_type> || !rarely(is_suspect(quick))) return quick;
  const auto sum_of = [&](const auto& value_at) {
    careful_sum<Real> sum;
    STENCILKIT_NO_UNROLL
    for (int i = 0; i < taps::count; ++i) sum.add(static_cast<Real>(widen(weights[i])), static_cast<Real>(value_at(i)));
    return sum.result();
  };
  if constexpr (may_be_in_registers<Reach>) return sum_of([gathered = taps(in)](int i) { return gathered.values[i]; });
  else return sum_of([&](int i) { return taps::read(in, i); });
}

// Sets each result to change(i, result), with one copy of that code. Registers cannot be indexed at run time, so the
// results rotate through the first place.
template <class Result, int Count, class Change>
STENCILKIT_INLINE void change_in_a_loop(Result (&results)[Count], const Change& change) {
  STENCILKIT_NO_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Result changed = change(i, results[0]);
    STENCILKIT_UNROLL
    for (int j = 1; j < Count; ++j) results[j - 1] = results[j];
    results[Count - 1] = changed;
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
