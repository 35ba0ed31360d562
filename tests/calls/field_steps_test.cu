// Time steps of several fields against single steps, in the pipeline, in resident kernels and on the host.
#include <set>

#include "support/steps.cuh"

using namespace test;
namespace border = sk::border;

namespace {

template <class Window>
__host__ __device__ int step_of(const Window& in) {
  return static_cast<int>(in.step() % prime);
}

struct feed_each_other {
  using reach = sk::reaches<sk::radius<1, 1>, sk::reach<sk::range<0, 1>, sk::range<-1, 0>>, sk::radius<0>>;
  template <class U, class V, class Given>
  __host__ __device__ auto operator()(U u, V v, Given source) const {
    return sk::results((u(-1, 1) + 2 * v(1, -1) + source(0, 0) + step_of(v)) % prime,
                       (v(0, 0) + 3 * u(1, 0) + place_of(source)) % prime);
  }
};
const model_stage feeding{
    {1, 1, 1, 1, 0, 0},
    {[](const surroundings& in, number step) { return modulo(in(-1, 1) + 2 * in.of(1, 1, -1) + in.of(2) + step); },
     [](const surroundings& in, number /*step*/) { return modulo(in.of(1) + 3 * in(1, 0) + in.place()); }}};

// These two are a step between them, as red and black are. Both read the given field.
template <int Z>
struct forwards {
  using reach = sk::reach<sk::range<0, 1>, sk::range<0, 1>, sk::range<0, Z>>;
  template <class U, class Given>
  __host__ __device__ int operator()(U u, Given weight) const {
    return (u(1, 0, Z) * weight(0, 1) + u(0, 1) + step_of(u)) % prime;
  }
};
struct backwards {
  using reach = sk::reaches<sk::reach<sk::range<-1, 0>, sk::range<-1, 0>>, sk::radius<0>>;
  template <class U, class Given>
  __host__ __device__ int operator()(U u, Given weight) const {
    return (2 * u(-1, -1) + u(0, 0) + weight(0, 0) + 5 * step_of(u) + place_of(u)) % prime;
  }
};
std::vector<model_stage> there_and_back(long z) {
  return {{{0, 1, 0, 1, 0, z}, {[=](const surroundings& in, number step) {
             return modulo(in(1, 0, z) * in.of(1, 0, 1) + in(0, 1) + step);
           }}},
          {{1, 0, 1, 0, 0, 0}, {[](const surroundings& in, number step) {
             return modulo(2 * in(-1, -1) + in(0) + in.of(1) + 5 * step + in.place());
           }}}};
}

struct cross_in_depth {
  using reach = sk::star<1, 1, 1>;
  template <class Window>
  __host__ __device__ double operator()(Window u) const {
    return static_cast<int>(u(-1, 0, 0) + 2 * u(0, 1, 0) + 3 * u(0, 0, -1) + u(0, 0, 1) + step_of(u)) % prime;
  }
};
const model_stage crossing{{1, 1, 1, 1, 1, 1}, {[](const surroundings& in, number step) {
                             return modulo(in(-1) + 2 * in(0, 1) + 3 * in(0, 0, -1) + in(0, 0, 1) + step);
                           }}};

struct trade {
  using reach = sk::radius<1>;
  template <class A, class B>
  __host__ __device__ auto operator()(A a, B b) const {
    return sk::results((b(1) + step_of(a)) % prime, (a(-1) + b(0)) % prime);
  }
};

// This calls run(where) for large fields, for small ones and on the host, and names the engines that took several
// steps.
template <bool OnHost = false, class Run>
void on_each_size(std::set<std::string>& engines, const Run& run) {
  for (const auto& where : {device(), device_for_small_fields()})
    for (const sk::kernel_launch& pass : run(where).launches)
      if (pass.variant.steps > 1) engines.insert(pass.engine);
  if constexpr (OnHost && !on_gpu) run(sk::host);
}
const std::set<std::string> both_engines{"pipeline", "resident"};

template <int Rank>
std::set<std::string> engines_for_chain(int cases, triple most) {
  constexpr int z = Rank == 3 ? 1 : 0;
  std::set<std::string> engines;
  for_each_scenario(cases, most, {false}, [&](scenario& each) {
    const long steps = each.dice.between(1, Rank == 3 ? 5 : 14);
    INFO(steps << " steps");
    const volume start = each.values(0, 250), weights = each.values(0, 9);
    const auto answers = after_steps(there_and_back(z), {start, weights}, each.sides, steps);
    const field<int, Rank> weight(weights, each.where.dst);
    on_each_size<Rank == 2>(engines, [&](const auto& where) {
      const turns<int, Rank> u({start}, each.where);
      const auto step = forwards<z>{} | backwards{};
      u.expect(sk::iterate(step, steps, u.a(), u.b(), sk::given(weight.view()), each.border(), where), answers);
      return sk::plan_iterate(step, steps, u.a(), u.b(), sk::given(weight.view()), each.border(), where);
    });
  });
  return engines;
}

}  // namespace

TEST_CASE("two fields and a given one take several steps in a pass, and know which") {
  std::set<std::string> engines;
  for_each_scenario(9, on_gpu ? triple{700, 120, 1} : triple{150, 40, 1}, {false}, [&](scenario& each) {
    const long steps = each.dice.between(0, 21);
    INFO(steps << " steps");
    const volume u = each.values(0, 250), v = each.values(0, 250), sources = each.values(0, 99);
    const auto answers = after_steps({feeding}, {u, v, sources}, each.sides, steps);
    const field<short, 2> source(sources, each.where.src);
    on_each_size(engines, [&](const auto& where) {
      const turns<short, 2> both({u, v}, each.where);
      const auto a = sk::zip(both.a(0), both.a(1)), b = sk::zip(both.b(0), both.b(1));
      const auto result = sk::iterate(feed_each_other{}, steps, a, b, sk::given(source.view()), each.border(), where);
      both.expect(std::get<0>(result.fields), answers);
      return sk::plan_iterate(feed_each_other{}, steps, a, b, sk::given(source.view()), each.border(), where);
    });
  });
  CHECK(engines == both_engines);
}

TEST_CASE("each stage of a step sees the given fields") {
  CHECK(engines_for_chain<2>(12, on_gpu ? triple{700, 120, 1} : triple{90, 30, 1}) == both_engines);
  CHECK(engines_for_chain<3>(6, {24, 12, 7}).count("resident") == 1);
}

TEST_CASE("doubles in a volume take several steps in a pass") {
  std::set<std::string> engines;
  for_each_scenario(10, {70, 40, 10}, {false}, [&](scenario& each) {
    const long steps = each.dice.between(2, 5);
    const volume start = each.values(0, 250);
    const auto answers = after_steps({crossing}, {start}, each.sides, steps);
    on_each_size(engines, [&](const auto& where) {
      const turns<double, 3> u({start}, each.where);
      u.expect(sk::iterate(cross_in_depth{}, steps, u.a(), u.b(), each.border(), where), answers);
      return sk::plan_iterate(cross_in_depth{}, steps, u.a(), u.b(), each.border(), where);
    });
  });
  CHECK(engines == both_engines);
}

TEST_CASE("each field has a boundary value of its own, through more steps than one launch takes") {
  require_gpu();
  constexpr int width = 41, steps = on_gpu ? 8300 : 4200;
  std::array<int, width + 2> u{}, v{};
  u.front() = u.back() = 7;
  v.front() = v.back() = 100;
  for (int step = 0; step < steps; ++step) {
    const auto old_u = u, old_v = v;
    for (int x = 1; x <= width; ++x) {
      u[x] = (old_v[x + 1] + step) % prime;
      v[x] = (old_u[x - 1] + old_v[x]) % prime;
    }
  }
  const auto inside = [](const auto& padded) {
    return volume{{width, 1, 1}, row_of({padded.begin() + 1, padded.end() - 1})};
  };

  std::set<std::string> engines;
  on_each_size(engines, [&](const auto& where) {
    const volume zeros{{width, 1, 1}, flat(width, 1, 0)};
    const turns<int, 1> both({zeros, zeros}, {});
    const auto held = [](auto first, auto second) {
      return sk::zip(sk::with_border(first, border::constant(7)), sk::with_border(second, border::constant(100)));
    };
    const auto a = held(both.a(0), both.a(1)), b = held(both.b(0), both.b(1));
    both.expect(std::get<0>(sk::iterate(trade{}, steps, a, b, border::wrap, where).fields).field,
                {inside(u), inside(v)});
    return sk::plan_iterate(trade{}, steps, a, b, border::wrap, where);
  });
  CHECK(engines == both_engines);
}
