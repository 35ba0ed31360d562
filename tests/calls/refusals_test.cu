// Misuse is named, and nothing is written.
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <set>

#include "support/places.cuh"

using namespace test;
using Catch::Matchers::StartsWith;

namespace {

template <class Src, class Dst>
std::string refusal_of(const Src& src, const Dst& dst, const sk::borders& border = sk::border::replicate) {
  return refusal([&] { sk::apply(sk::sobel{}, src, dst, border, device()); });
}

struct first_channel {
  using reach = sk::radius<1, 1>;
  static constexpr bool whole_pixel = true;
  template <class Window>
  __host__ __device__ int operator()(Window in) const {
    return in(0, 0)[0];
  }
};

}  // namespace

TEST_CASE("shapes that do not match") {
  const buffer<u8> src(flat(640, 480, 1)), dst(640, 480);
  CHECK(refusal_of(src.view(), dst.view(), sk::border::valid) ==
        "dst is 640x480, but border::valid on a 640x480 src gives 638x478");
  CHECK(refusal_of(src.view(), dst.view().crop({0, 0, 640, 479})) == "dst is 640x479, but src is 640x480");
  CHECK(refusal_of(src.view(), sk::view<u8, 2>{}) == "dst is 0x0, but src is 640x480");
  CHECK(refusal_of(src.view().region({0, 5, 9, 9}), dst.view(), sk::border::valid) ==
        "dst is 640x480, but border::valid on a 9x9 src gives 8x9");
  CHECK(dst.result().values == flat(640, 480, 0xCD).values);
}

TEST_CASE("malformed views") {
  const buffer<u16> pixels(8, 8);
  u16* const data = pixels.view().data();
  const auto src = pixels.view();
  CHECK(refusal_of(src, sk::view(data, {8, 8}, 8)) == "dst has a pitch of 8 bytes, but its rows of 8 pixels take 16");
  CHECK(refusal_of(src, sk::view(data, {8, 8}, 17)) ==
        "dst has a pitch of 17 bytes, but its pixel type is aligned to 2");
  CHECK(refusal_of(sk::view(data, {-8, 8}), src) == "src is -8x8, but no extent may be negative");
  CHECK(refusal_of(sk::view<u16, 2>(nullptr, {8, 8}), src) == "src is 8x8, but its pointer is null");
  CHECK(refusal_of(sk::view(sk::detail::advance_bytes(data, 1), {8, 8}), src) ==
        "src starts 1 bytes past a multiple of 2, the alignment of its pixel type");
  CHECK_THAT(refusal_of(sk::view(data, {1LL << 40, 1LL << 40}), src),
             StartsWith("src is 1099511627776x1099511627776 with"));
}

TEST_CASE("an empty view is a no-op, even with no GPU") {
  const sk::view<u8, 2> none(nullptr, {0, 5});
  CHECK_NOTHROW(sk::apply(sk::sobel{}, none, none, sk::border::wrap, sk::host));
  CHECK(sk::plan(sk::sobel{}, none, none, sk::border::wrap, 0).launches.empty());
  CHECK(refusal([&] { sk::plan(sk::sobel{}, none, none, sk::border::wrap, 3); }) ==
        "the stream is the number 3, but only 0 names a stream");
}

TEST_CASE("borders that do not suit the pixels") {
  const buffer<u8> src(flat(8, 8, 1)), dst(8, 8);
  const std::string range = ", but src holds the integers from 0 to 255";
  CHECK(refusal_of(src.view(), dst.view(), sk::border::constant(-1)) == "the border's constant is -1" + range);
  CHECK(refusal_of(src.view(), dst.view(), sk::borders{}.y(sk::border::wrap, sk::border::constant(0.5))) ==
        "the border's constant is 0.5" + range);
  CHECK(refusal_of(src.view(), dst.view(), sk::border::constant(make_uchar2(1, 2))) ==
        "the border's constant has 2 channels, but src has 1");
  const buffer<uchar2> pairs(8, 8);
  CHECK(refusal([&] { sk::plan(first_channel{}, pairs.view(), dst.view(), sk::border::fixed, sk::host); }) ==
        "border::fixed copies pixels, but src has 2 channels and dst has 1");
}

TEST_CASE("src and dst may share a buffer, but no element") {
  const buffer<u8> pixels(flat(64, 8, 9));
  const auto left = pixels.view().crop({0, 0, 32, 8});
  CHECK_THAT(refusal_of(left, left), StartsWith("src and dst share elements (dst starts 0 bytes after src)"));
  CHECK_THAT(refusal_of(left, pixels.view().crop({1, 0, 32, 8})),
             StartsWith("src and dst share elements (dst starts 1 bytes"));
  CHECK(pixels.read().values == flat(64, 8, 9).values);
  CHECK(refusal_of(left, pixels.view().crop({32, 0, 32, 8})) == "nothing was refused");
}

TEST_CASE("overlap agrees with listing the bytes") {
  std::mt19937 random(12);
  std::vector<u8> memory(200);
  for (int trial = 0; trial < 5000; ++trial) {
    const auto common_pitch = 5 + random() % 6;
    std::set<const u8*> bytes;
    const auto random_view = [&] {
      const auto pitch = trial % 2 == 0 ? common_pitch : 5 + random() % 6;
      const auto image = sk::view(&memory[random() % 40], {1 + random() % 5, 1 + random() % 5}, pitch);
      for (int y = 0; y < image.height(); ++y)
        for (int x = 0; x < image.width(); ++x) bytes.insert(&image(x, y));
      return image;
    };
    const auto a = random_view(), b = random_view();
    const bool shared = static_cast<sk::index_t>(bytes.size()) < a.width() * a.height() + b.width() * b.height();
    REQUIRE(sk::detail::overlap(sk::detail::footprint(a), sk::detail::footprint(b)) == shared);
  }
}

TEST_CASE("null weights") {
  CHECK(refusal([] { sk::correlate<3, 2>(static_cast<const float*>(nullptr)); }) ==
        "the pointer to the weights or pattern is null");
}
