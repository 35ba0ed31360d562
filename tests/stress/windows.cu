#include <cmath>

#include "stress/trial.cuh"

namespace test {
namespace {

namespace by = sk::strategy;

std::string on_bytes(trial& each) {
  return try_apply<u8, u8>(each, lopsided{}, {lopsided::model()}, {300, 40, 1}, by::automatic,
                           by::grid_stride.patch<8, 2>().block<32, 4>(), by::tile,
                           by::grid_stride.with(each.any_grid()));
}

std::string on_colour(trial& each) {
  const auto model = reference::sobel([](number x, number y) { return std::fabs(x) + std::fabs(y); });
  return try_apply<uchar3, uchar3>(each, sk::sobel{}, {model}, {120, 30, 1}, by::grid_stride,
                                   by::tile.with(each.any_grid()));
}

std::string on_wide_types(trial& each) {
  return try_apply<std::int64_t, double, harshness::large_mean>(each, lopsided{}, {lopsided::model()}, {90, 40, 1},
                                                                by::automatic, by::grid_stride.tap_by_tap());
}

std::string median_of_floats(trial& each) {
  return try_apply<float, float>(each, sk::median<3>{},
                                 {reference::gather(reference::ones(3, 3, 1, 1), reference::median)}, {100, 30, 1},
                                 by::grid_stride);
}

std::string chained(trial& each) {
  return try_apply<std::int8_t, int>(each, lopsided{} | lopsided{}, {lopsided::model(), lopsided::model()},
                                     {200, 50, 1}, by::pipeline, by::tile, by::passes);
}

#if STENCILKIT_TEST_ON_GPU
std::string by_texture(trial& each) {
  const image input = each.source<__half>({200, 40, 1}).rows;
  const buffer<__half> src(input);
  const sk::texture<__half> fetched(src.view());
  return each.mismatch<float>(reference::apply(lopsided::model(), input, each.flat_sides()), [&](const auto& dst) {
    sk::apply(lopsided{}, fetched, dst, each.border(), each.where(by::texture));
  });
}
#endif

}  // namespace

std::vector<job> window_jobs() {
  std::vector<job> all{{"a window on bytes", 4, on_bytes},
                       {"Sobel on colour", 2, on_colour},
                       {"a window from int64 to double", 2, on_wide_types},
                       {"a median of floats", 1, median_of_floats},
                       {"a chain on int8", 3, chained}};
#if STENCILKIT_TEST_ON_GPU
  all.push_back({"a texture of halves", 1, by_texture});
#endif
  return all;
}

}  // namespace test
