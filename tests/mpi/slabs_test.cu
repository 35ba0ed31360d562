// Slabs against one process. Every rank computes the whole field too, and compares its own part.
#include <stencilkit/mpi.cuh>

#include "support/fields.cuh"
#include "support/streams.cuh"

using namespace test;
namespace border = sk::border;

namespace {

// Sums modulo 251 never settle, so one wrong cell or position in any step shows at the end.
constexpr int prime = 251;

struct stir_line {
  using reach = sk::reach<sk::range<-2, 0>>;
  template <class A, class B>
  __host__ __device__ auto operator()(A a, B b) const {
    return sk::results((a(-2) + 3 * b(0) + place_of(a)) % prime,
                       (a(0) + 2 * b(-1) + static_cast<int>(b.step())) % prime);
  }
};

struct stir_given {
  using reach = sk::reaches<sk::radius<1, 1>, sk::reach<sk::range<0, 1>, sk::range<-2, 0>>>;
  template <class Field, class Weights>
  __host__ __device__ int operator()(Field in, Weights weight) const {
    return (in(1, -1) * weight(1, -2) + in(-1, 1) + place_of(weight.moved(0, -1)) + prime) % prime;
  }
};

struct stir_volume {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (in(-1, 1, -1) + 2 * in(1, 0, 0) + 3 * in(0, -1, 1) + place_of(in)) % prime;
  }
};

struct tint {
  using reach = sk::radius<0, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return in(0, -1) - in(0, 1) + static_cast<float>(place_of(in) * in.channel());
  }
};

struct plus_place {
  using reach = sk::radius<1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(1) + place_of(in);
  }
};

struct above_and_below {
  using reach = sk::radius<0, 1>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(0, -1) + 2 * in(0, 1) + place_of(in);
  }
};

struct add_curl {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<0>>;
  template <class E, class H>
  __host__ __device__ int operator()(E e, H h) const {
    return h(0) + e(1, 1) - e(-1, -1);
  }
};

int ranks() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

auto target() {
  require_gpu();
  if constexpr (on_gpu) {
    static const stream own;
    return own.handle;
  } else {
    return sk::host;
  }
}

// A random field, cut for slabs from as thin as their halo to thick enough for fused steps.
template <int Rank>
struct cut_field {
  scenario& each;
  long halo;
  triple size;
  sk::mpi::slabs<Rank> parts{MPI_COMM_WORLD, sk::detail::extent_of<Rank>(size[0], size[1], size[2]), halo};

  cut_field(scenario& random, long reach) : each(random), halo(each.dice.between(reach, 9)), size(with_room()) {}

  [[nodiscard]] triple with_room() const {
    triple grown = each.size;
    grown[Rank - 1] += halo * ranks() - 1;
    return grown;
  }

  volume values(int channels = 1) { return each.dice.values(size, channels, 0, prime - 1); }

  [[nodiscard]] volume mine(const volume& whole) const {
    const sk::cuboid area = parts.area();
    return reference::crop(whole, {area.x, area.y, area.z}, {area.width, area.height, area.depth});
  }
};

// Two buffers for `iterate`, of which the first holds `start`.
template <class T, int Rank>
struct field_pair {
  field<T, Rank> a, b;

  explicit field_pair(const volume& start, layout where = {}) : a(start.size, where), b(start.size, where) {
    a.write(start);
  }

  [[nodiscard]] volume read(const sk::view<T, Rank>& result) const {
    CHECK((a.guards_intact() && b.guards_intact()));
    return (result.data() == a.view().data() ? a : b).read();
  }
};

constexpr allowed not_valid{false, true, false, false};

template <class In, class Out, class Functor>
void compare_apply(const Functor& functor, long reach, number tolerance = 0) {
  for_each_scenario(20, {on_gpu ? 300 : 40, 60, 1}, not_valid, [&](scenario& each) {
    cut_field<2> cut(each, reach);
    const volume start = cut.values(channels_of<In>);
    const field<In, 2> src(start), my_src(cut.mine(start), each.where.src);
    const field<Out, 2> dst(start.size), my_dst(cut.mine(start).size, each.where.dst);

    sk::apply(functor, src.view(), dst.view(), each.border(), target());
    cut.parts.apply(functor, my_src.view(), my_dst.view(), each.border(), target());
    CHECK(my_dst.differs_from(cut.mine(dst.read()), tolerance) == "");
  });
}

}  // namespace

TEST_CASE("slabs cover the field, and differ by at most one row") {
  sk::mpi::slabs<2> parts(MPI_COMM_WORLD, {9, 9}, 1);
  parts = sk::mpi::slabs<2>(MPI_COMM_WORLD, {7, 23}, 2, sk::mpi::transport::staged);
  CHECK(parts.is_staged());
  sk::index_t next = 0;
  for (int rank = 0; rank < parts.ranks(); ++rank) {
    const sk::rect area = parts.area(rank);
    CHECK((area.x == 0 && area.y == next && area.width == 7));
    CHECK(area.height == 23 / ranks() + (rank < 23 % ranks() ? 1 : 0));
    next += area.height;
  }
  CHECK(next == 23);
  CHECK(parts.extent() == sk::extent<2>(7, parts.area().height));
}

TEST_CASE("two lines that feed each other, with a reach that only a mirror turns forward") {
  for_each_scenario(30, {60, 1, 1}, not_valid, [](scenario& each) {
    cut_field<1> cut(each, 2);
    const long steps = each.dice.between(0, 11);
    const volume first = cut.values(), second = cut.values();
    const field_pair<int, 1> u(first), v(second), my_u(cut.mine(first)), my_v(cut.mine(second));

    const auto [whole_u, whole_v] = sk::iterate(stir_line{}, steps, sk::zip(u.a.view(), v.a.view()),
                                                sk::zip(u.b.view(), v.b.view()), each.border(), target())
                                        .fields;
    const auto [slab_u, slab_v] = cut.parts
                                      .iterate(stir_line{}, steps, sk::zip(my_u.a.view(), my_v.a.view()),
                                               sk::zip(my_u.b.view(), my_v.b.view()), each.border(), target())
                                      .fields;
    CHECK(reference::first_difference(my_u.read(slab_u).rows, cut.mine(u.read(whole_u)).rows) == "");
    CHECK(reference::first_difference(my_v.read(slab_v).rows, cut.mine(v.read(whole_v)).rows) == "");
  });
}

TEST_CASE("steps on an image with a given field") {
  for_each_scenario(30, {on_gpu ? 700 : 40, on_gpu ? 500 : 50, 1}, not_valid, [](scenario& each) {
    cut_field<2> cut(each, 2);
    const long steps = each.dice.between(1, 11);
    const volume start = cut.values(), weights = cut.values();
    const field_pair<int, 2> all(start), mine(cut.mine(start), each.where.dst);
    const field<u8, 2> all_weights(weights), my_weights(cut.mine(weights), each.where.src);

    const auto whole = sk::iterate(stir_given{}, steps, all.a.view(), all.b.view(), sk::given(all_weights.view()),
                                   each.border(), target());
    const auto slab = cut.parts.iterate(stir_given{}, steps, mine.a.view(), mine.b.view(), sk::given(my_weights.view()),
                                        each.border(), target());
    CHECK(reference::first_difference(mine.read(slab).rows, cut.mine(all.read(whole)).rows) == "");
  });
}

TEST_CASE("steps in a volume") {
  for_each_scenario(12, {on_gpu ? 70 : 20, on_gpu ? 40 : 6, 30}, not_valid, [](scenario& each) {
    cut_field<3> cut(each, 1);
    const long steps = each.dice.between(1, 11);
    const volume start = cut.values();
    const field_pair<u16, 3> all(start), mine(cut.mine(start), each.where.dst);

    const auto whole = sk::iterate(stir_volume{}, steps, all.a.view(), all.b.view(), each.border(), target());
    const auto slab = cut.parts.iterate(stir_volume{}, steps, mine.a.view(), mine.b.view(), each.border(), target());
    CHECK(reference::first_difference(mine.read(slab).rows, cut.mine(all.read(whole)).rows) == "");
  });
}

TEST_CASE("a field that is updated in place keeps its ring at the cuts too") {
  for_each_scenario(20, {40, 30, 1}, not_valid, [](scenario& each) {
    cut_field<2> cut(each, 1);
    const volume first = cut.values(), second = cut.values();
    const field<int, 2> e(first), h(second), my_e(cut.mine(first)), my_h(cut.mine(second), each.where.dst);

    sk::apply(add_curl{}, sk::zip(e.view(), h.view()), h.view(), each.border(), target());
    cut.parts.apply(add_curl{}, sk::zip(my_e.view(), my_h.view()), my_h.view(), each.border(), target());
    CHECK(reference::first_difference(my_h.read().rows, cut.mine(h.read()).rows) == "");
  });
}

TEST_CASE("a built-in that names no axes is refused on slabs of a volume") {
  sk::mpi::slabs<3> parts(MPI_COMM_WORLD, {4, 3, 5 * ranks()}, 1);
  const field<u16, 3> a(triple{4, 3, 5}), b(triple{4, 3, 5});
  CHECK(refusal([&] {
          parts.apply(sk::laplacian{}, a.view(), b.view(), border::wrap, target());
        }).find("names no axes") != std::string::npos);
}

TEST_CASE("a chain from bytes to floats, on two channels") {
  compare_apply<uchar2, float2>(sk::gaussian<5>(1.1) | tint{}, 3, 1e-3);
}

TEST_CASE("a separable window, whose rows have positions beyond the edges") {
  compare_apply<u8, int>(sk::separable(plus_place{}, above_and_below{}), 1);
}

TEST_CASE("a fold that is anchored off centre") { compare_apply<u8, u8>(sk::dilate({2, 6}, sk::anchor{0, 1}), 4); }

TEST_CASE("a slab that is thinner than its halo is refused on every rank") {
  CHECK(refusal([] { const sk::mpi::slabs<2> parts(MPI_COMM_WORLD, {9, 5 * ranks() - 1}, 5); }) ==
        "halo is 5, but with " + std::to_string(5 * ranks() - 1) + " rows among " + std::to_string(ranks()) +
            " ranks the thinnest slab has 4");
}

TEST_CASE("one rank's mistake is refused on every rank, and the next call works") {
  sk::mpi::slabs<3> parts(MPI_COMM_WORLD, {4, 3, 5 * ranks()}, 1);
  const field_pair<u16, 3> mine(reference::dice(1).values({4, 3, 5}, 1, 0, 9));
  const auto steps = [&](int count, sk::view<u16, 3> a, const sk::borders& sides) {
    return refusal([&] { static_cast<void>(parts.iterate(stir_volume{}, count, a, mine.b.view(), sides, target())); });
  };
  const auto a = mine.a.view();
  const bool last = parts.rank() == ranks() - 1;
  const std::string on_last = "on rank " + std::to_string(ranks() - 1) + ", ";

  CHECK(steps(2, last ? a.crop({0, 0, 0, 4, 3, 4}) : a, border::wrap) == on_last + "a is 4x3x4, but the slab is 4x3x5");
  CHECK(steps(2, last ? sk::view<u16, 3>(nullptr, a.extent()) : a, border::wrap) ==
        on_last + "a is 4x3x5, but its pointer is null");
  if (ranks() > 1) CHECK(steps(last ? 3 : 2, a, border::wrap) == "steps is 2 on one rank, but 3 on another");
  CHECK(steps(-1, a, border::wrap) == "on rank 0, steps is -1, but may not be negative");
  CHECK(steps(2, a, border::valid).rfind("on rank 0, slabs cannot have border::valid", 0) == 0);
  CHECK(steps(2, a, sk::borders{}.z(border::wrap, border::fixed)).rfind("on rank 0, the border wraps at one", 0) == 0);
  CHECK(steps(2, a, border::wrap) == "nothing was refused");
}

TEST_CASE("a functor may not reach beyond the halo") {
  sk::mpi::slabs<2> parts(MPI_COMM_WORLD, {4, 5 * ranks()}, 2);
  const buffer<uchar2> src(4, 5);
  const buffer<float2> dst(4, 5);
  CHECK(refusal([&] { parts.apply(sk::gaussian<5>(1) | tint{}, src.view(), dst.view(), border::wrap, target()); }) ==
        "on rank 0, the functor reaches 3 rows, but halo is 2");
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("a lambda's positions are those of the field") {
  require_gpu();
  sk::mpi::slabs<1> parts(MPI_COMM_WORLD, 3 * ranks(), 1);
  const buffer<int> src(row_of({1, 1, 1})), dst(3, 1);
  const auto numbered = sk::stencil<sk::radius<1>>([] __device__(auto in) -> int { return in(-1) + place_of(in); });
  parts.apply(numbered, src.row(), dst.row(), border::wrap, target());
  const number first = 3 * parts.rank();
  CHECK(dst.result().values == numbers{first + 1, first + 2, first + 3});
}

TEST_CASE("one rank's scratch is refused on every rank") {
  require_gpu();
  sk::mpi::slabs<1> parts(MPI_COMM_WORLD, 3 * ranks(), 1);
  const buffer<int> src(3, 1), dst(3, 1);
  auto where = sk::on(target());
  if (parts.rank() == 0) where = where.scratch(nullptr, 0);
  CHECK(refusal([&] {
          parts.apply(plus_place{}, src.row(), dst.row(), border::wrap, where);
        }).rfind("on rank 0, slabs take no scratch", 0) == 0);
}

TEST_CASE("a capturing stream is refused on every rank") {
  require_gpu();
  sk::mpi::slabs<3> parts(MPI_COMM_WORLD, {4, 3, 5 * ranks()}, 1);
  const field<u16, 3> a(triple{4, 3, 5}), b(triple{4, 3, 5});
  sk::check(cudaStreamBeginCapture(target(), cudaStreamCaptureModeGlobal));
  CHECK(refusal([&] {
          static_cast<void>(parts.iterate(stir_volume{}, 1, a.view(), b.view(), border::wrap, target()));
        }) == "on rank 0, the stream is capturing a graph, which cannot hold MPI's calls");
  with_graph(target(), [](const auto& /*launch*/) {});
}
#endif

TEST_CASE("halos are staged when Open MPI has its CUDA support switched off", "[.cuda_off]") {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION == 4
  CHECK(sk::detail::open_mpi_has_cuda_off());
  CHECK_FALSE(sk::detail::mpi_takes_device_memory());
#else
  SKIP("the setting is Open MPI 4's");
#endif
}
