// The normalised scores against NPP's, where the toolkit has it. NPP sums in floats, hence the tolerance.
#include <nppi_statistics_functions.h>

#include "../benchmarks/npp.cuh"
#include "support/matching.cuh"

using namespace test;

namespace {

NppiSize size_of(const image& values) { return {static_cast<int>(values.width), static_cast<int>(values.height)}; }

// `extra` are the arguments between the map and the context.
template <class In, class Score, class Call, class... Extra>
void compare_with_npp(const Score& score, const match_case& asked, const image& shape, number tolerance, Call call,
                      Extra... extra) {
  const match_buffers<In, float> buffers{asked};
  const buffer<float> theirs(shape.width, shape.height);
  const auto pitch = [](const auto& pixels) { return static_cast<int>(pixels.view().pitch()); };
  bench::check_npp(call(buffers.input.view().data(), pitch(buffers.input), size_of(asked.input),
                        buffers.pixels.view().data(), pitch(buffers.pixels), size_of(asked.pattern),
                        theirs.view().data(), pitch(theirs), extra..., bench::device_context()));
  CHECK(first_mismatch(buffers.scores(score, buffers.input.view(), shape, nullptr), theirs.read(), tolerance) == "");
}

}  // namespace

TEST_CASE("normalised scores agree with NPP's", "[npp]") {
  require_gpu();
  const image input = reference::random_image(300, 200, 1, 1, 255, 1, 1);
  const buffer<u8> npp_scratch(1 << 24, 1);
  for (const long side : {7, 8, 32, 64}) {
    INFO("a pattern of " << side);
    const image pattern = reference::crop(input, 50, 60, side, side), valid = flat(301 - side, 201 - side, 0);
    const match_case asked{input, pattern};
    compare_with_npp<u8>(sk::score::ssd_normalized, asked, valid, 1e-4, nppiSqrDistanceValid_Norm_8u32f_C1R_Ctx);
    compare_with_npp<float>(sk::score::ssd_normalized, asked, valid, 1e-4, nppiSqrDistanceValid_Norm_32f_C1R_Ctx);
    compare_with_npp<u8>(sk::score::correlation_normalized, asked, valid, 1e-4, nppiCrossCorrValid_Norm_8u32f_C1R_Ctx);
    compare_with_npp<u8>(sk::score::correlation_coefficient_normalized, asked, valid, 1e-4,
                         nppiCrossCorrValid_NormLevel_8u32f_C1R_Ctx, npp_scratch.view().data());

    const reference::side zeros{reference::mode::constant, 0};
    compare_with_npp<u8>(sk::score::ssd_normalized, {input, pattern, {}, {zeros, zeros, zeros, zeros}}, input, 1e-4,
                         nppiSqrDistanceSame_Norm_8u32f_C1R_Ctx);
    compare_with_npp<u8>(sk::score::ssd_normalized, {input, pattern, {}, {zeros, zeros, zeros, zeros}, true},
                         flat(299 + side, 199 + side, 0), 1e-4, nppiSqrDistanceFull_Norm_8u32f_C1R_Ctx);
  }
}
