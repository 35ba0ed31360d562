// NPP's fastest call for each job.
#include <nppi_filtering_functions.h>
#include <nppi_morphological_operations.h>

#include <memory>

#include "harness.cuh"
#include "npp.cuh"

namespace {

using namespace bench;

// Turns `filter(src, dst, pitch, size, context)` into a call.
template <class T, class Filter>
call npp_call(const workload& work, const Filter& filter) {
  return [=, device = device_context()](turn at, cudaStream_t stream) {
    NppStreamContext context = device;
    context.hStream = stream;
    const auto src = work.src<T>(at);
    const NppiSize size{static_cast<int>(work.width), static_cast<int>(work.height)};
    check_npp(filter(src.data(), work.dst<T>(at).data(), static_cast<int>(src.pitch()), size, context));
  };
}

// One axis only: NPP has no Sobel magnitude from bytes to bytes.
void add_sobel(const workload& work) {
  add_prepared(work, "npp", [work](const auto& /*buffers*/) {
    return npp_call<u8>(work, [](const u8* src, u8* dst, int pitch, NppiSize size, NppStreamContext context) {
      return nppiFilterSobelHorizBorder_8u_C1R_Ctx(src, pitch, size, {0, 0}, dst, pitch, size, NPP_BORDER_REPLICATE,
                                                   context);
    });
  });
}

template <class T>
std::shared_ptr<T> on_device(const std::vector<T>& values) {
  T* memory = nullptr;
  sk::check(cudaMalloc(&memory, values.size() * sizeof(T)));
  std::shared_ptr<T> owner(memory, cudaFree);
  sk::check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return owner;
}

// `filter` is one of NPP's calls that take a border, and `own` are its arguments between the size and the border.
template <class T, class Filter, class... Own>
NppStatus bordered(Filter filter, const T* src, T* dst, int pitch, NppiSize size, NppStreamContext context,
                   Own... own) {
  return filter(src, pitch, size, {0, 0}, dst, pitch, size, own..., NPP_BORDER_REPLICATE, context);
}

// NPP's function for bytes, or the one for floats.
template <class T, class Bytes, class Floats>
auto for_type([[maybe_unused]] Bytes bytes, [[maybe_unused]] Floats floats) {
  if constexpr (std::is_same_v<T, u8>) return bytes;
  else return floats;
}

template <class T>
void add_dense(const workload& work, int taps) {
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    return npp_call<T>(work, [=, weights = on_device(filter_weights(taps))](auto... call) {
      return bordered(for_type<T>(nppiFilterBorder32f_8u_C1R_Ctx, nppiFilterBorder_32f_C1R_Ctx), call..., weights.get(),
                      NppiSize{taps, taps}, NppiPoint{taps / 2, taps / 2});
    });
  });
}

// NPP has three ways, each the fastest at some size.
template <class T>
void add_separable(const workload& work, int taps) {
  add_prepared(work, "npp_two_passes", [=](const auto& /*buffers*/) {
    const auto weights = on_device(line_weights(taps));
    const auto between = on_device(std::vector<T>(static_cast<std::size_t>(work.width * work.height)));
    return npp_call<T>(work, [=](const T* src, T* dst, auto... call) {
      const NppStatus rows = bordered(for_type<T>(nppiFilterRowBorder32f_8u_C1R_Ctx, nppiFilterRowBorder_32f_C1R_Ctx),
                                      src, between.get(), call..., weights.get(), taps, taps / 2);
      if (rows != NPP_SUCCESS) return rows;
      return bordered(for_type<T>(nppiFilterColumnBorder32f_8u_C1R_Ctx, nppiFilterColumnBorder_32f_C1R_Ctx),
                      between.get(), dst, call..., weights.get(), taps, taps / 2);
    });
  });
  if (taps > 15) return;  // there are no larger masks, and the advanced call becomes a dense filter
  add_prepared(work, "npp_advanced", [=](const auto& /*buffers*/) {
    return npp_call<T>(work, [=, weights = on_device(line_weights(taps))](auto... call) {
      return bordered(for_type<T>(nppiFilterGaussAdvancedBorder_8u_C1R_Ctx, nppiFilterGaussAdvancedBorder_32f_C1R_Ctx),
                      call..., taps, weights.get());
    });
  });
  const NppiMaskSize masks[] = {NPP_MASK_SIZE_3_X_3,   NPP_MASK_SIZE_5_X_5,   NPP_MASK_SIZE_7_X_7,  NPP_MASK_SIZE_9_X_9,
                                NPP_MASK_SIZE_11_X_11, NPP_MASK_SIZE_13_X_13, NPP_MASK_SIZE_15_X_15};
  add_prepared(work, "npp_gauss", [work, mask = masks[taps / 2 - 1]](const auto& /*buffers*/) {
    return npp_call<T>(work, [=](auto... call) {
      return bordered(for_type<T>(nppiFilterGaussBorder_8u_C1R_Ctx, nppiFilterGaussBorder_32f_C1R_Ctx), call..., mask);
    });
  });
}

// `buffer_size(bytes)` asks NPP how much scratch a median needs.
template <class BufferSize>
std::shared_ptr<u8> median_scratch(const BufferSize& buffer_size) {
  Npp32u bytes = 0;
  check_npp(buffer_size(&bytes));
  return on_device(std::vector<u8>(std::max(bytes, 1U << 20)));
}

void add_median(int taps) {
  const workload work = square<u8>("median" + std::to_string(taps));
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    const auto scratch = median_scratch([&](Npp32u* bytes) {
      return nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx({image_side, image_side}, {taps, taps}, bytes,
                                                            NPP_BORDER_REPLICATE, device_context());
    });
    return npp_call<u8>(work, [=](auto... call) {
      return bordered(nppiFilterMedianBorder_8u_C1R_Ctx, call..., NppiSize{taps, taps}, NppiPoint{taps / 2, taps / 2},
                      scratch.get());
    });
  });
}

// With a border, NPP 13.0's 7x7 median of 4096 x 4096 floats faults. So NPP gets only the windows inside the image.
template <class T, class BufferSize, class Filter>
void add_inner_median(const workload& work, int taps, BufferSize buffer_size, Filter filter) {
  const NppiSize inner{static_cast<int>(work.width) - taps + 1, static_cast<int>(work.height) - taps + 1};
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    const auto scratch =
        median_scratch([&](Npp32u* bytes) { return buffer_size(inner, {taps, taps}, bytes, device_context()); });
    return npp_call<T>(work, [=](const T* src, T* dst, int pitch, NppiSize /*whole*/, NppStreamContext context) {
      const int reach = taps / 2;
      return filter(src + reach * (work.width + 1), pitch, dst, pitch, inner, {taps, taps}, {reach, reach},
                    scratch.get(), context);
    });
  });
}

void add_box(int taps) {
  const workload work = square<u8>("box" + std::to_string(taps));
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    return npp_call<u8>(work, [=](auto... call) {
      return bordered(nppiFilterBoxBorder_8u_C1R_Ctx, call..., NppiSize{taps, taps}, NppiPoint{taps / 2, taps / 2});
    });
  });
}

void add_colour_filters() {
  const auto of_colour = [](const workload& work, auto filter, const auto& table, int taps) {
    add_prepared(work, "npp", [=](const auto& /*buffers*/) {
      return npp_call<u8>(work, [=, values = on_device(table)](const u8* src, u8* dst, int /*of bytes*/, auto... call) {
        return bordered(filter, src, dst, static_cast<int>(work.width) * work.pixel_bytes, call..., values.get(),
                        NppiSize{taps, taps}, NppiPoint{taps / 2, taps / 2});
      });
    });
  };
  of_colour(filter5_u8x3(), nppiFilterBorder32f_8u_C3R_Ctx, filter_weights(5), 5);
  of_colour(dilate_cross3_u8x4(), nppiDilateBorder_8u_C4R_Ctx, disk(3), 3);
}

void add_pyramid(const workload& work) {
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    const auto weights = on_device(std::vector{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F});
    return npp_call<float>(work, [=](const float* src, float* dst, int pitch, NppiSize size, NppStreamContext context) {
      return nppiFilterGaussPyramidLayerDownBorder_32f_C1R_Ctx(src, pitch, size, {0, 0}, dst, pitch / 2,
                                                               {size.width / 2, size.height / 2}, 2, 5, weights.get(),
                                                               NPP_BORDER_MIRROR, context);
    });
  });
}

void add_bilateral(const workload& work) {
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    return npp_call<u8>(work, [](auto... call) {
      return bordered(nppiFilterBilateralGaussBorder_8u_C1R_Ctx, call..., 2, 1, level_variance, space_variance);
    });
  });
}

void add_harris(const workload& work) {
  add_prepared(work, "npp", [=](const auto& /*buffers*/) {
    int bytes = 0;
    check_npp(nppiFilterHarrisCornersBorderGetBufferSize({static_cast<int>(work.width), static_cast<int>(work.height)},
                                                         &bytes));
    const auto buffer = on_device(std::vector<u8>(static_cast<std::size_t>(bytes)));
    return npp_call<u8>(work, [=](const u8* src, u8* dst, int pitch, NppiSize size, NppStreamContext context) {
      return nppiFilterHarrisCornersBorder_8u32f_C1R_Ctx(
          src, pitch, size, {0, 0}, reinterpret_cast<float*>(dst), 4 * pitch, size, NPP_FILTER_SOBEL,
          NPP_MASK_SIZE_3_X_3, NPP_MASK_SIZE_3_X_3, 0.04F, 1, NPP_BORDER_REPLICATE, buffer.get(), context);
    });
  });
}

template <class T>
void add_sweep() {
  for (int taps = 3; taps <= widest_swept; taps += 2) {
    add_dense<T>(square<T>("sweep_dense" + std::to_string(taps)), taps);
    add_separable<T>(square<T>("sweep_separable" + std::to_string(taps)), taps);
  }
}

}  // namespace

void bench::add_npp_rows() {
  for (const workload& work : {square<u8>("sobel"), square<u8>("custom"), sobel_u8_ragged(), sobel_u8_1080p()})
    add_sobel(work);
  for (const int taps : {3, 5, 7, 15, 31}) add_dense<float>(square<float>("filter" + std::to_string(taps)), taps);
  add_dense<u8>(square<u8>("filter7"), 7);
  for (const int taps : {3, 5}) add_median(taps);
  add_inner_median<float>(median7_f32(), 7, nppiFilterMedianGetBufferSize_32f_C1R_Ctx, nppiFilterMedian_32f_C1R_Ctx);
  add_inner_median<Npp16u>(median15_u16(), 15, nppiFilterMedianGetBufferSize_16u_C1R_Ctx, nppiFilterMedian_16u_C1R_Ctx);
  add_box(31);
  add_colour_filters();
  add_pyramid(pyramid_down_f32_1080p());
  add_bilateral(bilateral5_u8_1080p());
  add_harris(harris3_u8());
  add_sweep<u8>();
  add_sweep<float>();
}
