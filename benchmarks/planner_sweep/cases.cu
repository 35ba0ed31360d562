// The functors of the sweep. Each has a score of kernels, so this file is compiled once for each, with CASE defined.
#include "functors.cuh"
#include "planner_sweep/sweep.cuh"

namespace {

using namespace bench;
using sweep::add;

template <class T>
void add_match(const std::string& name, int taps) {
  sweep::add_call<T, float>(name, [=](const sweep::images<T, float>& of, const auto& where) {
    const sk::rect valid(0, 0, of.dst.width() - taps + 1, of.dst.height() - taps + 1);
    sk::match(sk::score::ssd_normalized, of.src, of.src.crop({5, 7, taps, taps}), of.dst.crop(valid), where);
  });
}

template <int Case>
bool add_case() {
  if constexpr (Case == 0) add<u8>("sobel_u8", sk::sobel{});
  if constexpr (Case == 1) add<u8>("custom_u8", plain_sobel{});
  if constexpr (Case == 2) add<float>("jacobi_f32", jacobi{});
  if constexpr (Case == 3) add<__half>("jacobi_f16", jacobi{});
  if constexpr (Case == 4) add<double>("sobel_f64", sk::sobel{});
  if constexpr (Case == 5) add<float>("filter5_f32", sk::correlate<5, 5>(filter_weights(5).data()));
  if constexpr (Case == 6) add<float>("filter7_f32", sk::correlate<7, 7>(filter_weights(7).data()));
  if constexpr (Case == 7) add<u8>("filter7_u8", sk::correlate<7, 7>(filter_weights(7).data()));
  if constexpr (Case == 8) add<float>("cross13_f32", cross<6>{});
  if constexpr (Case == 9) add<u8>("gauss5_u8", sk::gaussian<5>(1.1));
  if constexpr (Case == 10) add<uchar3>("gauss5_u8x3", sk::gaussian<5>(1.1));
  if constexpr (Case == 11) add<uchar4>("gauss5_u8x4", sk::gaussian<5>(1.1));
  if constexpr (Case == 12) add<std::uint16_t>("median3_u16", sk::median<3>{});
  if constexpr (Case == 13) add<u8>("median5_u8", sk::median<5>{});
  if constexpr (Case == 14) add<float>("filter15_f32", sk::correlate(filter_weights(15), {15, 15}));
  if constexpr (Case == 15) add<float>("gauss15_f32", sk::gaussian(2.3, 7));
  if constexpr (Case == 16) add<u8>("box15_u8", sk::box(15));
  if constexpr (Case == 17) add<u8>("edges_u8", sk::gaussian<5>(1.1) | sk::sobel{} | sk::map(white_above{100}));
  if constexpr (Case == 18) add<float>("jacobi_twice_f32", jacobi{} | jacobi{});
  if constexpr (Case == 19) add_match<u8>("ssd16_u8", 16);
  return true;
}

[[maybe_unused]] const bool added = add_case<CASE>();  // NOLINT(bugprone-throwing-static-initialization)

}  // namespace
