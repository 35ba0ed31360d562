// Stages for tests of graphs, each beside its reference. They keep their integers small, and miss no tap or position.
#pragma once

#include "support/fields.cuh"
#include "support/graph_reference.hpp"

namespace test {

template <class Functor>
struct twin {
  Functor functor;
  reference::graph plain;
};

template <class Functor>
twin<Functor> twin_of(const Functor& functor, const reference::graph& plain) {
  return {functor, plain};
}
template <class First, class Second>
auto operator|(const twin<First>& first, const twin<Second>& second) {
  return twin_of(sk::operator|(first.functor, second.functor), reference::then(first.plain, second.plain));
}
template <class... Branches>
auto fork_of(const twin<Branches>&... branches) {
  std::vector<reference::graph> plain;
  (plain.push_back(branches.plain), ...);
  return twin_of(sk::fork(branches.functor...), reference::fork(plain));
}
template <int... Field>
auto pick_of() {
  return twin_of(sk::pick<Field...>, reference::pick({Field...}));
}
template <class Functor>
auto bordered(const twin<Functor>& inner, const reference::six_sides& sides) {
  return twin_of(sk::with_border(inner.functor, borders_from(sides)), reference::with_border(inner.plain, sides));
}

inline constexpr int modulus = 251;
inline number wrapped(number value) { return static_cast<number>(static_cast<long>(value) % modulus); }

// It stops at a value that no stage or border gives.
template <class T>
__host__ __device__ int checked(T value) {
  if (value < 0 || value > 255) sk::detail::stop("a stage got a value that nothing gave");
  return static_cast<int>(value);
}

struct skew {
  using reach = sk::reach<sk::range<-2, 1>, sk::range<0, 1>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (checked(in(-2, 0)) + 2 * checked(in(1, 1)) + 3 * checked(in(0, 0)) + place_of(in)) % modulus;
  }
};
inline auto skew_twin() {
  return twin_of(skew{}, reference::stage({{{2, 1, 0, 1}, [](const surroundings& in) {
                                              return wrapped(in(-2, 0) + 2 * in(1, 1) + 3 * in(0, 0) + in.place());
                                            }}}));
}

// Two fields give two.
struct exchange {
  using reach = sk::reaches<sk::reach<sk::range<0, 1>, sk::range<-2, 0>>, sk::radius<0>>;
  template <class First, class Second>
  __host__ __device__ auto operator()(First a, Second b) const {
    return sk::results((checked(a(1, 0)) + 2 * checked(b(0))) % modulus,
                       (checked(a(0, -2)) + 5 * checked(b(0)) + place_of(b)) % modulus);
  }
};
inline auto exchange_twin() {
  const rule first{{0, 1, 2, 0}, [](const surroundings& in) { return wrapped(in(1, 0) + 2 * in.of(1)); }};
  const rule second{first.reach, [](const surroundings& in) { return wrapped(in(0, -2) + 5 * in.of(1) + in.place()); },
                    1};
  return twin_of(exchange{}, reference::stage({first, second}, false));
}

// Any number of fields give one.
struct mix {
  template <class... Values>
  __host__ __device__ int operator()(Values... values) const {
    int all = 1;
    ((all = (3 * all + checked(values)) % modulus), ...);
    return all;
  }
};
inline auto mix_twin() {
  const auto mixed = [](const surroundings& in) {
    number all = 1;
    for (std::size_t field = 0; field < in.fields.size(); ++field) all = wrapped(3 * all + in.of(field));
    return all;
  };
  return twin_of(sk::map(mix{}), reference::stage({{{}, mixed}}, false));
}

// Unless it Merges, the order of its taps counts.
template <bool Merges>
struct tally {
  sk::extent<2> taps;
  sk::anchor centre;

  [[nodiscard]] sk::extent<2> size() const { return taps; }
  [[nodiscard]] sk::anchor anchor() const { return centre; }
  __host__ __device__ static int init(int /*centre*/) { return 0; }
  __host__ __device__ static int step(int sum, int value, sk::tap at) {
    return Merges ? sum + checked(value) : (2 * sum + checked(value) + at.index) % modulus;
  }
  template <class Sum, std::enable_if_t<Merges && std::is_same_v<Sum, int>, int> = 0>
  __host__ __device__ static int merge(Sum a, Sum b) {
    return a + b;
  }
  __host__ __device__ static int finish(int sum) { return sum % modulus; }
};
template <bool Merges>
auto tally_twin(reference::dice& dice, long widest, long tallest) {
  const long width = dice.between(1, widest), height = dice.between(1, tallest);
  const long left = dice.between(0, width - 1), up = dice.between(0, height - 1);
  const auto output = [=](const surroundings& in) {
    number sum = 0;
    for (long i = 0; i < width * height; ++i) {
      const number value = in(i % width - left, i / width - up);
      sum = wrapped(Merges ? sum + value : 2 * sum + value + static_cast<number>(i));
    }
    return sum;
  };
  return twin_of(tally<Merges>{{width, height}, {left, up}},
                 reference::stage({{{left, width - 1 - left, up, height - 1 - up}, output}}));
}

template <int X, int Y>
struct ends {
  using reach = sk::radius<X, Y>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (checked(in(-X, -Y)) + 2 * checked(in(X, Y)) + place_of(in) + 8) % modulus;
  }
};
inline auto separable_twin() {
  const auto output = [](const surroundings& in) {
    const auto row = [&](long dy) {
      return wrapped(in(-1, dy) + 2 * in(1, dy) + in.place() + static_cast<number>(2 * dy + 8));
    };
    return wrapped(row(-2) + 2 * row(2) + in.place() + 8);
  };
  return twin_of(sk::separable(ends<1, 0>{}, ends<0, 2>{}), reference::stage({{{1, 1, 2, 2}, output}}));
}

// Calls visit(where) on the GPU or the emulator, with tall tiles or short ones.
template <class Visit>
void on_device(const Visit& visit) {
  auto where = device();
  if (heads_or_tails()) where.device.size_factor = 1;
  visit(where);
}

// The same, and on the host too, where each stage runs alone.
template <class Visit>
void fused_and_apart(const Visit& visit) {
  on_device(visit);
  INFO("with each stage alone");
  if constexpr (on_gpu) visit(device().with(sk::strategy::passes));
  else visit(sk::host);
}

}  // namespace test
