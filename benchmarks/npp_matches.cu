// NPP's template matching.
#include <nppi_statistics_functions.h>

#include "matching.cuh"
#include "npp.cuh"

namespace {

using namespace bench;

template <class T>
void npp_match(sk::view<const T, 2> image, sk::view<const T, 2> pattern, sk::view<float, 2> scores,
               NppStreamContext context, cudaStream_t stream) {
  const auto size = [](auto view) { return NppiSize{static_cast<int>(view.width()), static_cast<int>(view.height())}; };
  const auto call = [&](auto distance) {
    check_npp(distance(image.data(), static_cast<int>(image.pitch()), size(image), pattern.data(),
                       static_cast<int>(pattern.pitch()), size(pattern), scores.data(),
                       static_cast<int>(scores.pitch()), context));
  };
  context.hStream = stream;
  if constexpr (std::is_same_v<T, u8>) call(nppiSqrDistanceValid_Norm_8u32f_C1R_Ctx);
  else call(nppiSqrDistanceValid_Norm_32f_C1R_Ctx);
}

template <class T>
void add_map(const matching<T>& of) {
  add_prepared(of.work, "npp", [=](const auto& /*buffers*/) {
    return [=, context = device_context()](turn at, cudaStream_t stream) {
      npp_match(of.image(at), of.pattern(at), of.scores(at), context, stream);
    };
  });
}

// A stream for one region, which starts and ends with the timed one.
struct side_stream {
  owner<CUstream_st> stream = owned(
      [](cudaStream_t* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); }, cudaStreamDestroy);
  owner<CUevent_st> event =
      owned([](cudaEvent_t* made) { return cudaEventCreateWithFlags(made, cudaEventDisableTiming); }, cudaEventDestroy);
};

void add_ten_streams(const matching<u8>& of) {
  add_prepared(of.work, "npp", [=](const auto& /*buffers*/) {
    const auto sides = std::make_shared<std::vector<side_stream>>(11);
    return [=, context = device_context()](turn at, cudaStream_t stream) {
      auto* const start = sides->back().event.get();
      sk::check(cudaEventRecord(start, stream));
      for (int i = 0; i < 10; ++i) {
        const side_stream& side = (*sides)[i];
        sk::check(cudaStreamWaitEvent(side.stream.get(), start));
        npp_match(of.region(at, i), of.pattern(at, i), of.region_scores(at, i), context, side.stream.get());
        sk::check(cudaEventRecord(side.event.get(), side.stream.get()));
      }
      for (int i = 0; i < 10; ++i) sk::check(cudaStreamWaitEvent(stream, (*sides)[i].event.get()));
    };
  });
}

}  // namespace

void bench::add_npp_match_rows() {
  for (const int taps : pattern_sides) add_map(matching<u8>("ssd", taps));
  add_map(matching<float>("ssd", 32));
  add_map(matching<u8>("best", 32));
  const auto one = regions(1);
  add_prepared(one.work, "npp", [=](const auto& /*buffers*/) {
    return [=, context = device_context()](turn at, cudaStream_t stream) {
      npp_match(one.region(at, 0), one.pattern(at), one.region_scores(at, 0), context, stream);
    };
  });
  add_ten_streams(regions(10));
}
