// NPP's fastest call for each job.
#include <nppi_filtering_functions.h>

#include <memory>

#include "harness.cuh"

namespace {

using namespace bench;

NppStreamContext device_context() {
  cudaDeviceProp device{};
  sk::check(cudaGetDeviceProperties(&device, 0));
  NppStreamContext context{};
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

// Turns `filter(src, dst, pitch, size, context)` into a call.
template <class T, class Filter>
call npp_call(const workload& work, const Filter& filter) {
  return [=, device = device_context()](int turn, cudaStream_t stream) {
    NppStreamContext context = device;
    context.hStream = stream;
    const auto src = work.src<T>(turn);
    const NppiSize size{static_cast<int>(work.width), static_cast<int>(work.height)};
    const NppStatus status = filter(src.data(), work.dst<T>(turn).data(), static_cast<int>(src.pitch()), size, context);
    if (status != NPP_SUCCESS) throw std::runtime_error("NPP returned status " + std::to_string(status));
  };
}

// One axis only: NPP has no Sobel magnitude from bytes to bytes.
void add_sobel(const workload& work) {
  add_prepared(work, "npp", [work] {
    return npp_call<u8>(work, [](const u8* src, u8* dst, int pitch, NppiSize size, NppStreamContext context) {
      return nppiFilterSobelHorizBorder_8u_C1R_Ctx(src, pitch, size, {0, 0}, dst, pitch, size, NPP_BORDER_REPLICATE,
                                                   context);
    });
  });
}

void add_filter(const workload& work, int taps) {
  add_prepared(work, "npp", [=] {
    const std::vector<float> host = filter_weights(taps);
    float* memory = nullptr;
    sk::check(cudaMalloc(&memory, host.size() * sizeof(float)));
    const std::shared_ptr<float> weights(memory, cudaFree);
    sk::check(cudaMemcpy(memory, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
    return npp_call<float>(work, [=](const float* src, float* dst, int pitch, NppiSize size, NppStreamContext context) {
      return nppiFilterBorder_32f_C1R_Ctx(src, pitch, size, {0, 0}, dst, pitch, size, weights.get(), {taps, taps},
                                          {taps / 2, taps / 2}, NPP_BORDER_REPLICATE, context);
    });
  });
}

}  // namespace

void bench::add_npp_rows() {
  for (const workload& work : {sobel_u8, custom_u8, sobel_u8_ragged, sobel_u8_1080p}) add_sobel(work);
  add_filter(filter3_f32, 3);
  add_filter(filter5_f32, 5);
  add_filter(filter7_f32, 7);
}
