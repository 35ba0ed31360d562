// Wide windows: ranks, sums by FFT and on tensor cores, large patterns, and the best few places.
#include <stencilkit/stencilkit.cuh>

#include "strategies.cuh"

namespace {

using namespace bench;

void add_by_fft(const workload& work, int taps) {
  add_plain<float>(work, sk::by_fft(sk::correlate(filter_weights(taps), {taps, taps})));
}

template <class Score>
void add_large_pattern(const workload& work, int side, Score score) {
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    const auto image = work.src<float>(at);
    sk::match(score, image, image.crop({5, 77, side, side}),
              work.dst<float>(at).crop({0, 0, work.width - side + 1, work.height - side + 1}), stream);
  });
}

void add_ten_best(const workload& work) {
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    const auto image = work.src<u8>(at);
    sk::best_matches(sk::score::ssd, image, image.crop({50, 40, 16, 16}), 10, 16,
                     reinterpret_cast<sk::match_result<unsigned>*>(at.output), stream);
  });
}

}  // namespace

void bench::add_wide_rows() {
  for (const int side : {7, 15, 31}) add_plain<u8>(square<u8>("median" + std::to_string(side)), sk::median(side));
  add_plain<float>(median7_f32(), sk::median(7));
  add_plain<std::uint16_t>(median15_u16(), sk::median(15));

  const auto large = [](const std::string& name) { return workload::of<float>(name, image_side, image_side); };
  for (const int taps : {31, 63, 127}) add_by_fft(large("filter" + std::to_string(taps) + "_f32_fft"), taps);
  add_by_fft(workload::of<float>("filter127_f32_fft_1080p", 1920, 1080), 127);
  add_plain<float>(large("gauss_sigma60_f32_fft"), sk::by_fft(sk::gaussian(60)));
  add_plain<u8>(workload::of<u8>("gauss31_u8_tensor", image_side, image_side),
                sk::on_tensor_cores(sk::gaussian(5, 15)));

  add_large_pattern(large("ncc128_f32"), 128, sk::score::correlation_normalized);
  add_large_pattern(workload::of<float>("zncc256_f32_1080p", 1920, 1080), 256,
                    sk::score::correlation_coefficient_normalized);
  add_ten_best(workload::of<u8>("top10_u8", 3840, 2160));
}
