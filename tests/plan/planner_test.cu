// The planner needs no GPU, and never touches the memory that it is told about.
#include <sstream>

#include "support/places.cuh"

using namespace test;
using sk::strategy_kind;

namespace {

template <int Radius>
struct corner {
  using reach = sk::radius<Radius, Radius>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(Radius, Radius);
  }
};

struct shape {
  long width = 4096, height = 1024, pitch = 16384;
  long src_offset = 0, dst_offset = 0;
};

template <class T = u8, class Functor, class Where>
sk::launch_plan plan_for(const Functor& functor, shape size, const Where& where) {
  const auto at = [&](long address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return sk::view(reinterpret_cast<T*>(address), {size.width, size.height}, size.pitch);
  };
  return sk::plan(functor, at((1L << 40) + size.src_offset), at((1L << 41) + size.dst_offset), sk::border::replicate,
                  where);
}

template <class T = u8, class Functor>
strategy_kind choice_for(const Functor& functor, shape size = {}) {
  return plan_for<T>(functor, size, device()).launches.at(0).strategy;
}

std::string text_of(const sk::launch_plan& plan) {
  std::ostringstream text;
  text << plan;
  return text.str();
}

}  // namespace

TEST_CASE("alignment picks between grid_stride and tile") {
  CHECK(choice_for(sk::sobel{}) == strategy_kind::grid_stride);
  CHECK(choice_for(sk::sobel{}, {4091, 1023, 4096, 3, 3}) == strategy_kind::grid_stride);
  CHECK(choice_for(sk::sobel{}, {4091, 1023, 4096, 3, 4}) == strategy_kind::tile);
  CHECK(choice_for(sk::sobel{}, {4091, 1023, 4091}) == strategy_kind::tile);
  CHECK(choice_for(sk::sobel{}, {4091, 1, 4091}) == strategy_kind::grid_stride);
}

TEST_CASE("reach picks between grid_stride and tile") {
  CHECK(choice_for<float>(corner<4>{}) == strategy_kind::grid_stride);
  CHECK(choice_for<float>(corner<5>{}) == strategy_kind::tile);
  CHECK(choice_for<float>(corner<60>{}) == strategy_kind::tile);
  CHECK(choice_for<float>(corner<200>{}) == strategy_kind::grid_stride);
  const sk::detail::executor<emulated_device> small_card{{64L * 1024}, {}};
  CHECK(plan_for<float>(corner<60>{}, {}, small_card).launches.at(0).strategy == strategy_kind::grid_stride);
}

TEST_CASE("a small image is shared among more threads") {
  const auto patch_for = [](auto type, const auto& functor, shape size) {
    const sk::kernel_launch launch = plan_for<decltype(type)>(functor, size, device_that_sees_sizes()).launches.at(0);
    return std::string(name(launch.strategy)) + " " + std::to_string(launch.variant.patch_width) + "x" +
           std::to_string(launch.variant.patch_height);
  };
  CHECK(patch_for(u8{}, sk::sobel{}, {32, 24}) == "grid_stride 1x1");
  CHECK(patch_for(u8{}, sk::sobel{}, {32, 25}) == "grid_stride 16x1");
  CHECK(patch_for(u8{}, sk::sobel{}, {64, 64}) == "grid_stride 16x1");
  CHECK(patch_for(u8{}, sk::sobel{}, {64, 65}) == "grid_stride 16x4");
  CHECK(patch_for(u8{}, sk::sobel{}, {128, 96, 129}) == "grid_stride 1x8");
  CHECK(patch_for(u8{}, sk::sobel{}, {128, 97, 129}) == "tile 16x4");
  CHECK(patch_for(float{}, sk::sobel{}, {4091, 1023, 4091 * 4L}) == "grid_stride 1x8");
  CHECK(patch_for(float{}, corner<3>{}, {16, 16}) == "grid_stride 1x1");
  CHECK(patch_for(float{}, corner<3>{}, {128, 96}) == "grid_stride 4x4");
  CHECK(patch_for(float{}, corner<3>{}, {128, 97}) == "grid_stride 4x8");
  CHECK(patch_for(float{}, corner<5>{}, {32, 24}) == "grid_stride 1x1");
  CHECK(patch_for(float{}, corner<8>{}, {32, 24}).rfind("tile", 0) == 0);
  const auto wide = sk::correlate(std::vector<float>(81, 1), {9, 9});
  CHECK(patch_for(float{}, wide, {64, 64}) == "tile 8x1");
  CHECK(patch_for(float{}, wide, {64, 65}) == "tile 32x1");
}

TEST_CASE("a plan says what would run, and why") {
  CHECK(text_of(plan_for(sk::sobel{}, {}, device())) ==
        "grid_stride: 512 blocks of 128 threads, 16x4 patches (patch engine: the window fits in registers and the rows "
        "are aligned)");
  CHECK(text_of(plan_for(sk::sobel{}, {513, 16}, device().with(sk::strategy::tile))) ==
        "tile: 2 blocks of 128 threads, 16x4 patches, 512x16 tiles in 18000 shared bytes, 16 single pixels (tile "
        "engine: the caller "
        "chose it)");
  CHECK(text_of(plan_for(sk::sobel{}, {}, device().with(sk::grid{3, 100}))) ==
        "grid_stride: 3 blocks of 100 threads, 16x2 patches (patch engine: it runs on any grid, and the caller fixed "
        "one)");
  CHECK(text_of(plan_for(sk::sobel{}, {0, 0}, device())) == "nothing to run (dst is empty)");
}

TEST_CASE("a choice that cannot serve is refused") {
  const auto refusal_of = [](auto functor, auto where) {
    return refusal([&] { plan_for<float>(functor, {}, where); });
  };
  const auto tiled = device().with(sk::strategy::tile);
  CHECK(refusal_of(sk::sobel{}, device().with(sk::strategy::texture)) ==
        "strategy::texture cannot serve: src is not an sk::texture");
  CHECK(refusal_of(corner<200>{}, tiled) ==
        "strategy::tile cannot serve: the reach needs 750608 bytes of shared memory, but the device has 232448");
  CHECK(refusal_of(sk::sobel{}, tiled.with(sk::grid{1, 100})) ==
        "strategy::tile cannot serve: the grid has 100 threads in a block, but a tile needs 128");
  for (const sk::grid size : {sk::grid{0, 32}, sk::grid{1, 1025}, sk::grid{1, 0}, sk::grid{1L << 31, 32}})
    CHECK(refusal_of(sk::sobel{}, device().with(size)) ==
          "the grid has " + std::to_string(size.blocks) + " blocks of " + std::to_string(size.threads) +
              " threads, but needs 1 to 2147483647 blocks of 1 to 1024");
}
