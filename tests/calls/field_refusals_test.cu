// Misuse of volumes, batches, several fields, iterate and reduce is named, and nothing is written.
#include <cuda/std/mdspan>
#include <stencilkit/reduce.cuh>

#include "support/fields.cuh"

using namespace test;
namespace border = sk::border;

namespace {

struct smooth {
  using reach = sk::reaches<sk::radius<1, 1>, sk::radius<0>>;
  template <class Field, class Given>
  __host__ __device__ int operator()(Field in, Given given) const {
    return in(1, 1) + given(0, 0);
  }
};

struct both {
  using reach = sk::radius<1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return sk::results(in(1), in(-1));
  }
};

struct three_fields {
  buffer<u8> a{flat(8, 6, 1)}, b{flat(8, 6, 2)}, c{flat(8, 6, 3)};

  [[nodiscard]] bool untouched() const {
    return a.read().values == numbers(48, 1) && b.read().values == numbers(48, 2) && c.read().values == numbers(48, 3);
  }
};

}  // namespace

TEST_CASE("iterate refuses bad steps, borders and fields") {
  const three_fields all;
  const auto a = all.a.view(), b = all.b.view(), c = all.c.view();
  const auto refused = [](long steps, auto from, auto to, auto constant, const sk::borders& sides = {}) {
    return refusal(
        [&] { static_cast<void>(sk::iterate(smooth{}, steps, from, to, sk::given(constant), sides, sk::host)); });
  };
  CHECK(refused(-1, a, b, c) == "steps is -1, but may not be negative");
  CHECK(refused(0, a, b, c, sk::borders{}.y(border::wrap, border::valid)) ==
        "iterate cannot have border::valid, which would shrink the field at each step; border::fixed keeps its edge");
  CHECK(refused(2, a, b.crop({0, 0, 8, 5}), c) == "b is 8x5, but a is 8x6");
  CHECK(refused(2, a, b, c.crop({0, 0, 7, 6})) == "given[0] is 7x6, but a is 8x6");
  CHECK(refused(2, a, a, c) == "a and b share elements (b starts 0 bytes after a)");
  CHECK(refused(2, a, b, b) == "given[0] and b share elements (b starts 0 bytes after given[0])");
  CHECK(refused(2, a, b, a) == "given[0] and a share elements (a starts 0 bytes after given[0])");
  CHECK(sk::iterate(smooth{}, 0, a, b, sk::given(c), border::wrap, sk::host).data() == a.data());
  CHECK(all.untouched());
}

TEST_CASE("fields that do not belong together") {
  const three_fields all;
  const auto a = all.a.view(), b = all.b.view(), c = all.c.view();
  const auto refused = [](const auto& functor, const auto& src, const auto& dst, const sk::borders& sides = {}) {
    return refusal([&] { sk::apply(functor, src, dst, sides, sk::host); });
  };
  const std::string in_place = "; only a functor of zero reach may work in place, with dst exactly src";
  CHECK(refused(smooth{}, sk::zip(a, b.crop({0, 0, 8, 5})), c) == "src[1] is 8x5, but src[0] is 8x6");
  CHECK(refused(smooth{}, sk::zip(a.region({0, 0, 4, 4}), b.crop({0, 0, 4, 4})), c.crop({0, 0, 4, 4})) ==
        "src[1] is 4x4, but src[0] is 8x6; of a region, the parent counts");
  CHECK(refused(smooth{}, sk::zip(a.region({0, 0, 4, 4}), b.region({1, 0, 4, 4})), c.crop({0, 0, 4, 4})) ==
        "src[1] and src[0] are different regions of their parents, but must be the same; sk::shifted displaces one");
  CHECK(refused(smooth{}, sk::zip(a, b), a) ==
        "src[0] and dst share elements (dst starts 0 bytes after src[0])" + in_place);
  CHECK(refused(smooth{}, sk::zip(a, sk::shifted(b, {1})), b) ==
        "src[1] and dst share elements (dst starts 0 bytes after src[1])" + in_place);
  CHECK(refused(smooth{}, sk::zip(a, sk::shifted(b, {0, 0, 1})), c) ==
        "src[1] is shifted along an axis that a 2-D view does not have");
  CHECK(refused(smooth{}, sk::zip(a, sk::shifted(b, {1L << 40})), c) ==
        "src[1] is shifted by 1099511627776, but the most is 268435456 either way");
  CHECK(refused(both{}, a, sk::zip(b, b)) == "dst[0] and dst[1] share elements (dst[1] starts 0 bytes after dst[0])");
  CHECK(refused(both{}, a, sk::zip(b, c.crop({0, 0, 8, 5}))) == "dst[1] is 8x5, but src is 8x6");
  CHECK(refused(both{}, a, sk::zip(b, c), border::fixed) ==
        "border::fixed copies each field of dst from the same field of src, which needs as many channels");
  CHECK(refusal([&] {
          sk::plan_reduce(smooth{}, sk::zip(a, b), static_cast<int*>(nullptr), border::wrap, sk::host);
        }) == "the pointer to the answer is null");
  CHECK(all.untouched());
}

TEST_CASE("malformed volumes and batches") {
  const buffer<u8> first(8, 6, {0, 0}), second(8, 6, {0, 0});
  u8 *const a = first.view().data(), *const b = second.view().data();
  const auto refused = [](const auto& src, const auto& dst, const sk::borders& sides = {}) {
    return refusal([&] { sk::plan(sk::by_slices(sk::sobel{}), src, dst, sides, sk::host); });
  };
  CHECK(refused(sk::view(a, {4, 4, 3}), sk::view(b, {4, 4, 2})) == "dst is 4x4x2, but src is 4x4x3");
  CHECK(refused(sk::view(a, {4, 4, -3}), sk::view(b, {4, 4, 2})) == "src is 4x4x-3, but no extent may be negative");
  CHECK(refused(sk::view(a, {4, 4, 3}, 4, 15), sk::view(b, {4, 4, 3})) ==
        "src has slices or items 15 bytes apart, but each takes 16");
  CHECK(refused(sk::batch(sk::view(a, {4, 4}), 3), sk::batch(sk::view(b, {4, 4}), 2)) ==
        "dst is 2 images of 4x4, but src is 3 images of 4x4");
  CHECK(refusal([&] { static_cast<void>(sk::view(a, {4, 4, 3}).crop({0, 0, 2, 4, 4, 2})); }) ==
        "the crop of 4x4x2 at (0, 0, 2) does not lie in the 4x4x3 view");
  CHECK(refusal([&] {
          sk::plan(sk::gaussian({0, 0, 1}), sk::view(a, {4, 4, 3}), sk::view(b, {4, 4, 3}), border::valid, sk::host);
        }) == "border::valid leaves no output: the window or weights of 1x1x9 do not fit in an image of 4x4x3");

  // Slices that alternate share nothing, but those of the same volume one further on do.
  CHECK(refused(sk::view(a, {4, 2, 3}, 4, 16), sk::view(a + 8, {4, 2, 3}, 4, 16)) == "nothing was refused");
  CHECK(refused(sk::view(a, {4, 2, 2}, 4, 16), sk::view(a + 20, {4, 2, 2}, 4, 16)).rfind("src and dst share", 0) == 0);
}

TEST_CASE("a volume comes from an mdspan or pitched memory, and has windows") {
  int cells[2 * 3 * 4];
  for (int i = 0; i < 24; ++i) cells[i] = i;
  const sk::view volume(cuda::std::mdspan<int, cuda::std::dextents<int, 3>>(cells, 2, 3, 4));
  CHECK(volume.extent() == sk::extent<3>(4, 3, 2));
  CHECK((volume(1, 2, 1) == 21 && volume.slice(1)(1, 2) == 21 && volume.crop({1, 1, 1, 2, 2, 1})(0, 1, 0) == 21));
  CHECK(sk::view<int, 3>(cudaPitchedPtr{cells, 16, 12, 3}, {3, 2, 2})(2, 0, 1) == 14);

  const auto in =
      sk::window_at<sk::radius<1, 1, 1>>(volume, {0, 1, 1}, sk::borders(border::wrap).z(border::constant(-1)));
  CHECK((in(-1, 0, -1) == 7 && in(0, 0, 1) == -1));
  CHECK(sk::output_extent(sk::gaussian({0, 0, 0.25}), sk::extent<3>(9, 8, 7), border::valid) == sk::extent<3>(9, 8, 5));
}

TEST_CASE("a filter that names no axes is refused on a volume") {
  float from[8] = {}, to[8];
  const sk::view src(from, {2, 2, 2}), dst(to, {2, 2, 2});
  const auto refusal_of = [&](const auto& functor) {
    return refusal([&] { sk::plan(functor, src, dst, border::wrap, sk::host); });
  };
  const std::string advice =
      " and names no axes, but src is a volume; give its size or sigma as {x, y} or {x, y, z}, or filter each slice "
      "with sk::by_slices(stage)";
  CHECK(refusal_of(sk::gaussian(1.0)) == "the functor is 9x9" + advice);
  for (const std::string& each :
       {refusal_of(sk::box(3)), refusal_of(sk::erode(3)), refusal_of(sk::laplacian{}), refusal_of(sk::gaussian(1.0, 1)),
        refusal_of(sk::gaussian<3>(1.0)), refusal_of(sk::median<3>{}), refusal_of(sk::sobel{}.scaled(2)),
        refusal_of(sk::box({3, 1}) | sk::laplacian{})})
    CHECK(each == "the functor is 3x3" + advice);
  for (const std::string& each :
       {refusal_of(sk::gaussian({1.0, 1.0})), refusal_of(sk::erode({3, 3})), refusal_of(sk::box(1)),
        refusal_of(sk::gaussian<3>({1, 2})), refusal_of(sk::by_slices(sk::erode(3) | sk::laplacian{}))})
    CHECK(each == "nothing was refused");
}
