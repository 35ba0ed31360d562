// Writing a fold of your own: a bilateral filter, which smooths a colour picture but keeps its edges.
#include <iostream>
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

// A fold visits its taps one by one, so its size may be a run-time value.
struct bilateral {
  using colour = sk::pixel<float, 3>;
  static constexpr bool whole_pixel = true;  // likeness is judged on all three channels at once

  struct sums {
    colour centre, weighted;
    float weight;
  };

  int radius;
  float space_falloff, colour_falloff;

  bilateral(float sigma_in_pixels, float sigma_in_levels)
      : radius(static_cast<int>(std::ceil(2 * sigma_in_pixels))),
        space_falloff(0.5F / (sigma_in_pixels * sigma_in_pixels)),
        colour_falloff(0.5F / (sigma_in_levels * sigma_in_levels)) {}

  [[nodiscard]] sk::extent<2> size() const { return {2 * radius + 1, 2 * radius + 1}; }

  __host__ __device__ static sums init(colour centre) { return {centre, {}, 0}; }

  // Because `value` is declared as floats, each pixel is converted once and not at every tap.
  [[nodiscard]] __host__ __device__ sums step(sums so_far, colour value, sk::tap at) const {
    const colour apart = value - so_far.centre, squared = apart * apart;
    const float weight = expf(-space_falloff * static_cast<float>(at.dx * at.dx + at.dy * at.dy) -
                              colour_falloff * (squared[0] + squared[1] + squared[2]));
    return {so_far.centre, so_far.weighted + weight * value, so_far.weight + weight};
  }

  __host__ __device__ static colour finish(const sums& all) { return all.weighted / all.weight; }
};

int main() try {
  constexpr int width = 64, height = 32;
  uchar3* memory = nullptr;
  sk::check(cudaMallocManaged(&memory, sizeof(uchar3) * 2 * width * height), "cannot allocate on the GPU");
  const auto noisy = sk::view(memory, {width, height}), smooth = sk::view(&noisy(0, height), {width, height});

  // A dark half and a red half, under a chequered ripple.
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      noisy(x, y) = sk::saturate<uchar3>(int3{(x < width / 2 ? 70 : 200) + ((x + y) % 2 == 0 ? 4 : -4), 60, 50});

  sk::apply(bilateral(2, 25), noisy, smooth, sk::border::reflect_101, cudaStreamPerThread);
  sk::check(cudaStreamSynchronize(cudaStreamPerThread));

  const auto report = [](const char* when, const sk::view<uchar3, 2>& picture) {
    const auto red = [&](int x) { return int{picture(x, height / 2).x}; };
    std::cout << when << "ripple " << red(10) - red(11) << ", edge " << red(width / 2 + 1) - red(width / 2 - 1) << '\n';
  };
  report("before: ", noisy);
  report("after:  ", smooth);
  sk::check(cudaFree(memory));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
