// Data as people hold it: other layouts than packed rows, many channels, gaps, strides and dilations.
#include <cuda/std/complex>

#include "strategies.cuh"

namespace {

using namespace bench;

// Welford's update and Chan's merge, which lose nothing to a large mean.
struct rolling_variance {
  struct moments {
    double count, mean, squares;
  };
  int length;

  [[nodiscard]] sk::extent<2> size() const { return {length, 1}; }
  __host__ __device__ static moments init(double /*centre*/) { return {}; }
  __host__ __device__ static moments step(moments so_far, double value, sk::tap /*at*/) {
    const double count = so_far.count + 1, gap = value - so_far.mean, mean = so_far.mean + gap / count;
    return {count, mean, so_far.squares + gap * (value - mean)};
  }
  __host__ __device__ static moments merge(moments a, moments b) {
    const double count = a.count + b.count, gap = b.mean - a.mean, share = b.count / sk::max(count, 1);
    return {count, a.mean + gap * share, a.squares + b.squares + gap * gap * a.count * share};
  }
  __host__ __device__ static double finish(moments all) { return all.squares / (all.count - 1); }
};

// This turns a twentieth of the noise into NaN.
struct with_holes {
  __host__ __device__ float operator()(float value) const {
    unsigned bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits * 2654435761U < 0xFFFFFFFFU / 20 ? NAN : value;
  }
};

// as_field(memory) gives the source and the destination.
template <class Functor, class Field>
void add_fields(const workload& work, const Functor& functor, const Field& as_field) {
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(functor, as_field(at.input), as_field(at.output), sk::border::replicate, stream);
  });
}

void add_other_layouts() {
  constexpr sk::index_t side = image_side;
  const auto gauss5 = sk::gaussian<5>(1.1);
  add_fields(workload::of<uchar3>("gauss5_u8_planar", side, side), gauss5, [](char* memory) {
    return sk::strided_view(reinterpret_cast<u8*>(memory), {side, side}, {1, side}).with_channels<3>(side * side);
  });
  add_fields(workload::of<u8>("gauss5_u8_flipped", side, side), gauss5, [](char* memory) {
    return sk::view(reinterpret_cast<u8*>(memory) + (side - 1) * side, {side, side}, -side);
  });

  const auto filter3 = sk::correlate<3, 3>(filter_weights(3).data());
  add_fields(workload::of<float>("filter3_f32_transposed", side, side), filter3, [](char* memory) {
    return sk::strided_view(reinterpret_cast<float*>(memory), {side, side}, {4 * side, 4});
  });
  add_fields(workload::of<__half>("filter3_f16_nhwc", 96 * 56, 56 * 128), filter3, [](char* memory) {
    constexpr sk::index_t pixel = 96 * sizeof(__half);
    return sk::batch(
        sk::strided_view(reinterpret_cast<__half*>(memory), {56, 56, 128}, {pixel, 56 * pixel, 56 * 56 * pixel})
            .with_channels(96, sizeof(__half)));
  });
}

void add_decimation() {
  constexpr sk::index_t samples = 1 << 20, channels = 64;
  const workload work{"decimate4_i16", samples / 4, 1, 4 * 2 * channels, noise::of<std::int16_t>(), 2 * channels};
  const auto recording = [](char* memory, sk::index_t length) {
    return sk::strided_view(reinterpret_cast<std::int16_t*>(memory), length, {2 * channels}).with_channels(channels, 2);
  };
  const auto decimate = sk::strided(sk::correlate(filter_weights(11).data(), {101, 1}), 4);
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(decimate, recording(at.input, samples), recording(at.output, samples / 4), sk::border::replicate, stream);
  });
}

void add_mean_with_holes() {
  const workload work = workload::of<float>("mean9_skipping_f32", image_side, image_side);
  add_copy(work);
  add_prepared(work, "auto", [=](const auto& buffers) -> call {
    for (int i = 0; i < buffers.turns(); ++i) {
      const sk::view noisy(reinterpret_cast<float*>(buffers[i].input), {work.width, work.height});
      sk::apply(sk::map(with_holes{}), noisy, noisy, sk::border::replicate,
                sk::on(nullptr).with(sk::strategy::grid_stride));
    }
    sk::check(cudaDeviceSynchronize());
    return [=](turn at, cudaStream_t stream) {
      sk::apply(sk::skipping(NAN, sk::box(9)), work.src<float>(at), work.dst<float>(at), sk::border::replicate, stream);
    };
  });
}

}  // namespace

void bench::add_layout_rows() {
  add_other_layouts();
  add_decimation();
  add_mean_with_holes();
  add_plain<cuda::std::complex<float>>(workload::of<float2>("laplacian_c64", image_side, image_side / 2),
                                       sk::laplacian{});
  const std::vector<float> line{1.F / 16, 4.F / 16, 6.F / 16, 4.F / 16, 1.F / 16};
  add_plain<float>(workload::of<float>("dilated64_f32", image_side, image_side),
                   sk::dilated(sk::separable(line, line), 64));
  constexpr sk::index_t samples = 1 << 26;
  add_fields(workload::of<double>("rolling_variance_f64", samples, 1), rolling_variance{1000},
             [](char* memory) { return sk::view(reinterpret_cast<double*>(memory), samples); });
}
