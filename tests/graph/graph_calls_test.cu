// Graphs meet the rest of the library: fields' own borders, reductions, time steps, layouts and scratch.
#include <cuda/std/complex>
#include <sstream>
#include <stencilkit/reduce.cuh>

#include "support/graphs.cuh"

namespace {

using namespace test;

struct across_slices {
  using reach = sk::radius<0, 1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    const int own = (checked(in(0, -1, 1)) + 2 * checked(in(0, 1, -1)) + place_of(in)) % modulus;
    return sk::results(own, own * in(0, 0, 0), own);
  }
};

struct minus {
  __host__ __device__ float operator()(float a, float b) const { return a - b; }
};

struct step_along {
  using reach = sk::reach<sk::range<-3, 1>>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return (checked(in(-3)) + 2 * checked(in(1)) + place_of(in)) % modulus;
  }
};

using complex = cuda::std::complex<float>;

struct square_and_real {
  __host__ __device__ auto operator()(complex z) const { return sk::results(z * z, z.real()); }
};

struct one_for_two {
  __host__ __device__ int operator()(int /*first*/, int /*second*/) const { return 1; }
};

struct column_number {
  using reach = sk::radius<0>;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return static_cast<int>(in.position().x);
  }
};

// The image, with `by` more pixels all round.
volume padded(const volume& values, const reference::six_sides& sides, long by) {
  const std::vector<volume> fields{values};
  return reference::tabulate({-by, -by, 0}, {values.size[0] + 2 * by, values.size[1] + 2 * by, 1}, 1,
                             [&](triple at, int channel) { return surroundings{fields, sides, at, channel}(0, 0); });
}

}  // namespace

TEST_CASE("a view's own border lies round it, and the maps that come first see it") {
  for_each_scenario(10, {200, 50, 1}, {}, [](scenario& each) {
    const auto first_sides = each.dice.sides(false, false, true), second_sides = each.dice.sides(false, false, true);
    const volume first = each.values(0, 250), second = each.values(0, 250);
    const auto graph =
        fork_of(mix_twin(), pick_of<1>()) | tally_twin<true>(each.dice, each.size[1] < 9 ? 70 : 7, 5) | mix_twin();
    const long by = each.size[1] < 9 ? 70 : 7;
    const volume wide =
        reference::run(graph.plain, {padded(first, first_sides, by), padded(second, second_sides, by)}, {})[0];
    const field<u8, 2> a(first, each.where.src), b(second);
    const auto src = sk::zip(sk::with_border(a.view(), borders_from(first_sides)),
                             sk::with_border(b.view(), borders_from(second_sides)));
    fused_and_apart([&](const auto& where) {
      expect_field<int, 2>(reference::crop(wide, {by, by, 0}, each.size), each.where.dst,
                           [&](const auto& dst) { sk::apply(graph.functor, src, dst, each.border(), where); });
    });
    CHECK(refusal([&] {
            sk::plan(skew{}, sk::with_border(a.view(), sk::border::valid), b.view(), each.border(), device());
          }).rfind("the border of src says what lies outside it", 0) == 0);
  });
}

TEST_CASE("one pass stores, sums and locates, and leaves out the ring that border::fixed copies") {
  for_each_scenario(10, {150, 24, 5}, {}, [](scenario& each) {
    const volume values = each.values(0, 250);
    const auto own = [](const surroundings& in) { return wrapped(in(0, -1, 1) + 2 * in(0, 1, -1) + in.place()); };
    const std::array<long, 6> reach{0, 0, 1, 1, 1, 1};
    const volume stored = reference::apply({reach, own}, {values}, each.sides);
    const volume marks{values.size, flat(values.size[0], values.size[1] * values.size[2], -1)};
    const volume products = reference::apply({reach, [&](const surroundings& in) { return own(in) * in(0, 0); }, 1},
                                             {values, marks}, each.sides);
    number sum = 0, greatest = -1;
    sk::point place(-1);
    for (std::size_t i = 0; i < stored.rows.values.size(); ++i) {
      if (products.rows.values[i] < 0) continue;
      sum += products.rows.values[i];
      if (stored.rows.values[i] <= greatest) continue;
      greatest = stored.rows.values[i];
      const auto index = static_cast<long>(i);
      place = {index % stored.size[0], index / stored.size[0] % stored.size[1],
               index / stored.size[0] / stored.size[1]};
    }

    const field<u8, 3> src(values, each.where.src);
    fused_and_apart([&](const auto& where) {
      const field<int, 3> dst(stored.size, each.where.dst);
      const buffer<std::int64_t> dot(1, 1), best(sizeof(sk::located<std::int64_t>) / sizeof(std::int64_t), 1);
      const auto to = sk::zip(dst.view(), sk::sum_into(dot.row().data()),
                              sk::argmax_into(reinterpret_cast<sk::located<std::int64_t>*>(best.row().data())));
      sk::apply(across_slices{}, src.view(), to, each.border(), where);
      CHECK(dst.differs_from(stored) == "");
      CHECK(dot.result().values == numbers{sum});
      const numbers found = best.result().values;
      CHECK(sk::point(std::lround(found[1]), std::lround(found[2]), std::lround(found[3])) == place);
      if (place.x >= 0) CHECK(found[0] == greatest);
    });
  });
}

TEST_CASE("a graph on a signal takes time steps") {
  for_each_scenario(6, {3000, 1, 1}, {false, true}, [](scenario& each) {
    const auto along = twin_of(
        step_along{},
        reference::stage({{{3, 1}, [](const surroundings& in) { return wrapped(in(-3) + 2 * in(1) + in.place()); }}}));
    const auto step = fork_of(pick_of<1>(), pick_of<0>() | along | tally_twin<true>(each.dice, 30, 1)) | mix_twin();
    volume values = each.values(0, 250);
    const volume constants = each.values(0, 250);
    const field<u8, 1> a(each.size), b(each.size);
    a.write(values);
    const field<int, 1> given(constants);
    const long steps = each.dice.between(1, 6);
    for (long i = 0; i < steps; ++i) values = reference::run(step.plain, {values, constants}, each.sides)[0];
    const auto result =
        sk::iterate(step.functor, steps, a.view(), b.view(), sk::given(given.view()), each.border(), device());
    CHECK((result.data() == a.view().data() ? a : b).differs_from(values) == "");
  });
}

TEST_CASE("built-ins in a graph give the bits that they give alone, on colour and on NaN") {
  require_gpu();
  reference::dice dice(3);
  const triple size{300, 40, 2};
  volume values = dice.values(size, 3, 0, 255);
  values.rows.values[4000] = NAN;
  values.rows.values[9001] = 3e38F;
  const field<float3, 3> src(values), first(size), second(size), dst(size);
  const auto narrow = sk::gaussian<5>(1.0);
  const auto wide = sk::gaussian(1.6);
  sk::apply(narrow, sk::batch(src.view()), sk::batch(first.view()), sk::border::reflect_101,
            device().with(sk::grid{4, 128}));
  sk::apply(wide, sk::batch(src.view()), sk::batch(second.view()), sk::border::reflect_101,
            device().with(sk::grid{4, 128}));
  volume expected = first.read();
  const volume other = second.read();
  for (std::size_t i = 0; i < expected.rows.values.size(); ++i)
    expected.rows.values[i] = static_cast<float>(expected.rows.values[i]) - static_cast<float>(other.rows.values[i]);

  const auto dog = sk::fork(narrow, wide) | sk::map(minus{});
  CHECK(is_one_pass(sk::plan(dog, sk::batch(src.view()), sk::batch(dst.view()), sk::border::reflect_101, device())));
  sk::apply(dog, sk::batch(src.view()), sk::batch(dst.view()), sk::border::reflect_101, device());
  CHECK(dst.differs_from(expected) == "");
}

TEST_CASE("wrap holds where a graph is split, and round a field that was cut as it met another") {
  require_gpu();
  reference::dice dice(2);
  reference::six_sides wrap, valid;
  wrap.fill({reference::mode::wrap});
  valid.fill({reference::mode::valid});
  const volume values = dice.values({90, 40, 1}, 1, 0, 250);
  const field<u8, 2> src(values);
  const auto wide = twin_of(tally<true>{{30, 1}, {0, 0}}, reference::stage({{{0, 29}, [](const surroundings& in) {
                                                                               number sum = 0;
                                                                               for (long dx = 0; dx < 30; ++dx)
                                                                                 sum += in(dx);
                                                                               return wrapped(sum);
                                                                             }}}));
  for (const auto& sides : {wrap, valid}) {
    const auto graph =
        fork_of(skew_twin(), bordered(skew_twin() | wide, sides)) | exchange_twin() | mix_twin() | skew_twin();
    expect_field<int, 2>(reference::run(graph.plain, {values}, wrap)[0], {}, [&](const auto& dst) {
      sk::apply(graph.functor, src.view(), dst, sk::border::wrap, device());
    });
  }
}

TEST_CASE("a reduction counts every output that is computed, after a cut and on a region") {
  require_gpu();
  const field<int, 2> ones(volume{{30, 20, 1}, flat(30, 20, 1)});
  const buffer<int> answer(1, 1);
  const auto cut = sk::fork(sk::with_border(step_along{}, sk::border::valid), step_along{}) | sk::map(one_for_two{});
  sk::reduce(cut, ones.view(), answer.row().data(), sk::border::fixed, device());
  CHECK(answer.result().values == numbers{26 * 20});

  sk::reduce(sk::pyramid_down{} | column_number{}, ones.view().region({10, 4, 4, 2}), answer.row().data(),
             sk::border::replicate, device());
  CHECK(answer.result().values == numbers{5 + 6});
}

TEST_CASE("a complex source stays complex on its way to a reduction") {
  require_gpu();
  const field<complex, 2> src(volume{{3, 1, 1}, {3, 1, 2, {1, 2, 0, 3, 2, 1}}}), squares(triple{3, 1, 1});
  const buffer<float> sum(1, 1);
  sk::apply(sk::map(square_and_real{}), src.view(), sk::zip(squares.view(), sk::sum_into(sum.row().data())),
            sk::border::wrap, device());
  CHECK(squares.read().rows.values == numbers{-3, 4, -9, 0, 3, 4});
  CHECK(sum.result().values == numbers{3});
}

// These only plan, so their memory need not exist.
#if !STENCILKIT_TEST_ON_GPU
TEST_CASE("a small region of a huge image needs little scratch, and buffers share it") {
  const auto image_at = [](std::uintptr_t address, sk::index_t side) {
    return sk::view(reinterpret_cast<int*>(address), {side, side});  // NOLINT(performance-no-int-to-ptr)
  };
  const auto huge = image_at(std::uintptr_t{1} << 40, 32768), small = image_at(std::uintptr_t{1} << 41, 64);
  const auto apart = device().with(sk::strategy::passes);
  const auto scratch_of = [&](const auto& functor, const auto& src, const auto& dst) {
    return sk::plan(functor, src, dst, sk::border::reflect, apart).scratch_bytes;
  };
  const auto eight = skew{} | skew{} | skew{} | skew{} | skew{} | skew{} | skew{} | skew{};
  CHECK(scratch_of(skew{} | skew{}, huge.region({9000, 0, 64, 64}), small) < 2 * 64 * 64 * 4);
  CHECK(scratch_of(sk::fork(eight), huge.region({9000, 9000, 64, 64}), small) < 4 * 64 * 64 * 4);
  CHECK(scratch_of(sk::fork(eight), huge.crop({0, 0, 64, 64}), small) == 2 * 64 * 64 * 4);
}

TEST_CASE("a printed plan shows a graph's groups, and why each split was made") {
  const field<int, 2> src(triple{400, 300, 1}), dst(triple{400, 300, 1});
  const auto graph = sk::fork(sk::pick<0>, sk::box(31) | sk::box(31)) | sk::map(mix{});
  std::ostringstream printed;
  printed << sk::plan(graph, src.view(), dst.view(), sk::border::replicate, device());
  CHECK(printed.str().rfind("stage 1 as tile: ", 0) == 0);
  CHECK(printed.str().find(
            "; then stages 2 to 3 (split: the halos of the stages together would be most of a tile) as tile") !=
        std::string::npos);
}

TEST_CASE("a map in a graph needs no rule at the edges, so it fuses") {
  const field<int, 2> a(triple{40, 30, 1}), b(triple{40, 30, 1});
  const auto graph = sk::fork(sk::pick<0>, sk::with_border(skew{}, sk::border::wrap)) | sk::map(mix{});
  CHECK(is_one_pass(sk::plan(graph, a.view(), b.view(), sk::border::extrapolate, device())));
  CHECK(sk::output_extent(graph | skew{}, sk::zip(a.view()), sk::border::extrapolate.x(sk::border::valid)) ==
        sk::extent<2>(37, 30));
}

TEST_CASE("a graph works in place only on a field that it reads at the centre") {
  const field<int, 2> a(triple{40, 30, 1}), b(triple{40, 30, 1});
  const auto graph = sk::fork(sk::pick<0>, sk::pick<1> | skew{}) | sk::map(mix{});
  const auto into = [&](const auto& dst) {
    return sk::plan(graph, sk::zip(a.view(), b.view()), dst.view(), sk::border::wrap, device());
  };
  CHECK(is_one_pass(into(a)));
  CHECK(is_one_pass(sk::plan(sk::pick<1>, sk::zip(a.view(), b.view()), a.view(), sk::border::wrap, device())));
  CHECK(refusal([&] { into(b); }).rfind("src[1] and dst share elements", 0) == 0);
}
#endif
