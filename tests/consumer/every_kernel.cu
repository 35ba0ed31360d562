// These calls instantiate every kernel body, as `./run kernels check` verifies. The tests compile them for other cards,
// toolkits and standards.
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

// Our parameters have such names too, which must not make the compiler warn.
int halo, size, first, each;

struct diffuse {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return u(-1, 0, 0) + u(0, 1, 0) + u(0, 0, 1);
  }
};

struct gather_fields {
  using reach = sk::star<1, 1>;
  template <class Windows>
  __host__ __device__ float operator()(Windows f) const {
    return f[0](-1, 0) + f[4](0, 1);
  }
};

struct value_and_square {
  using reach = sk::radius<1, 0>;
  template <class Window>
  __host__ __device__ auto operator()(Window u) const {
    return sk::results(u(-1, 0), u(1, 0) * u(1, 0));
  }
};

struct product {
  __host__ __device__ float operator()(float a, float b) const { return a * b; }
};

void every_kernel(sk::view<std::uint8_t, 2> bytes, sk::view<__half, 2> halves, sk::view<__nv_bfloat16, 3> volume,
                  sk::view<float, 2> floats, sk::match_result<float>* best, cudaStream_t stream) {
  const auto by = [&](auto strategy) { return sk::on(stream).with(strategy); };
  const sk::borders border = sk::border::reflect;
  sk::apply(sk::sobel{}, bytes, bytes, border, by(sk::strategy::grid_stride));
  sk::apply(sk::median<3>{}, halves, halves, border, by(sk::strategy::tile));
  sk::apply(sk::rank(7, 3), bytes, halves, border, by(sk::strategy::tile));
  sk::apply(sk::rank(7, 3), bytes, halves, border, sk::host);
  sk::apply(sk::dilate(sk::ball(2)), volume, volume, border, by(sk::strategy::tile));
  sk::apply(sk::laplacian{}, sk::texture<float>(floats), halves, border, by(sk::strategy::texture));
  sk::apply(sk::box(9), bytes, floats, border, stream);
  sk::apply(sk::on_tensor_cores(sk::gaussian(5)), bytes, bytes, border, stream);
  sk::apply(sk::by_fft(sk::gaussian(5)), bytes, bytes, border, stream);
  sk::apply(sk::correlate(floats), halves, floats, border, by(sk::strategy::tile));
  sk::apply(sk::laplacian{} | sk::sobel_x{}, floats, halves, border, by(sk::strategy::pipeline));
  sk::apply(sk::laplacian{} | sk::sobel_x{}, floats, halves, border, by(sk::strategy::tile));
  sk::apply(sk::erode(std::vector{0, 1, 1}, {3, 1}), halves, halves, border, by(sk::strategy::tile));
  sk::apply(sk::sobel_x{}, sk::batch(volume), sk::batch(volume), border, stream);
  sk::apply(sk::pyramid_down{}, floats, floats, border, stream);
  sk::apply(diffuse{}, volume, volume, border, stream);
  sk::apply(sk::erode({3, 3, 3}), volume, volume, border, by(sk::strategy::grid_stride));
  sk::apply(sk::dilated(sk::box(3), 2), floats, floats, sk::border::extrapolate, stream);
  const auto channels = sk::strided_view(halves).with_channels(8, 2);
  sk::apply(sk::correlate(floats), channels, channels, border, stream);
  sk::apply(sk::fork(sk::pyramid_up{}, sk::pyramid_up{} | sk::laplacian{}), halves,
            sk::zip(halves, sk::sum_into(floats.data())), border, stream);
  sk::apply(sk::over_shifts(sk::rect(0, 0, 8, 1), sk::map(product{}) | sk::dilate(3), sk::argmax{}),
            sk::zip(floats, floats), bytes, border, stream);
  sk::apply(value_and_square{}, floats, sk::zip(floats, sk::sum_into(floats.data())), border, stream);
  sk::reduce(sk::laplacian{}, halves, floats.data(), border, by(sk::strategy::grid_stride));
  sk::reduce(sk::laplacian{}, floats, floats.data(), border, stream);
  sk::apply(gather_fields{}, sk::zip(std::array{floats, floats, floats, floats, floats}), floats, border, stream);
  sk::apply(sk::laplacian{}, sk::staggered(floats), halves, border, stream);
  floats = sk::iterate(sk::laplacian{}, sk::until_unchanged(9), floats, floats, border, stream);
  sk::best_match(sk::score::ssd, bytes, bytes, best, by(sk::strategy::tensor));
  sk::best_matches(sk::score::sad, bytes, bytes, 3, 1, best, by(sk::strategy::tile));
  sk::match(sk::score::ssd, bytes, sk::masked(bytes, bytes), floats, by(sk::strategy::tensor));
  sk::match(sk::score::correlation, floats, floats, floats, stream);
  sk::tune(sk::sobel{}, bytes, bytes, border, stream, sk::variant_list(sk::strategy::grid_stride));
}
