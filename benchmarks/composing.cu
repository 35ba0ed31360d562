#include <stencilkit/reduce.cuh>

#include "strategies.cuh"

namespace {

using namespace bench;

struct heat {
  using reach = sk::radius<1, 1, 1>;
  float rate;
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    return u(0, 0, 0) +
           rate * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1) - 6 * u(0, 0, 0));
  }
};

struct laplacian25 {
  using reach = sk::radius<4, 4, 4>;
  float weights[5];
  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    float sum = weights[0] * u(0, 0, 0);
    for (int i = 1; i <= 4; ++i)
      sum += weights[i] * (u(-i, 0, 0) + u(i, 0, 0) + u(0, -i, 0) + u(0, i, 0) + u(0, 0, -i) + u(0, 0, i));
    return sum;
  }
};

struct wave {
  using reach = sk::reaches<sk::radius<4, 4, 4>, sk::radius<0>, sk::radius<0>>;
  float weights[5];
  template <class Now, class Past, class Courant>
  __host__ __device__ float operator()(Now u, Past past, Courant courant) const {
    float sum = weights[0] * u(0, 0, 0);
    for (int i = 1; i <= 4; ++i)
      sum += weights[i] * (u(-i, 0, 0) + u(i, 0, 0) + u(0, -i, 0) + u(0, i, 0) + u(0, 0, -i) + u(0, 0, i));
    return 2 * u(0, 0, 0) - past(0, 0, 0) + courant(0, 0, 0) * sum;
  }
};

// Steps pass between a turn's two buffers, and so do the copies.
template <class Functor, class ViewOf>
void add_steps(const workload& work, const Functor& step, int steps, const ViewOf& view_of) {
  add(work, "copy", [=](turn at, cudaStream_t stream) {
    char *from = at.input, *to = at.output;
    for (int i = 0; i < steps; ++i, std::swap(from, to))
      sk::check(cudaMemcpyAsync(to, from, work.bytes(), cudaMemcpyDeviceToDevice, stream));
  });
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    static_cast<void>(sk::iterate(step, steps, view_of(at.input), view_of(at.output), sk::border::replicate, stream));
  });
}

// Its three inputs are one after another, so the copy moves the mean of 12 bytes and 4.
void add_wave(const std::string& name, sk::index_t side) {
  const workload sound{name, side, side * side, 12, noise::of<float>(), 4};
  add_copy(sound);
  add(sound, "auto", [=](turn at, cudaStream_t stream) {
    const auto input = [&](int field) { return stacked<float>(at.input + field * sound.bytes() / 3, sound, side); };
    sk::apply(wave{{-205.F / 24, 8.F / 5, -1.F / 5, 8.F / 315, -1.F / 560}}, sk::zip(input(0), input(1), input(2)),
              stacked<float>(at.output, sound, side), sk::border::replicate, stream);
  });
}

}  // namespace

void bench::add_composing_rows() {
  for (const sk::index_t side : {image_side, image_side - 1}) {
    const std::string kind = side == image_side ? "" : "_ragged";
    add_plain<u8>(workload::of<u8>("edges_u8" + kind, side, side),
                  sk::gaussian<5>(1.1) | sk::sobel{} | sk::map(white_above{100}));
    const workload plane = workload::of<float>("jacobi2d_f32" + kind, side, side);
    add_steps(plane, jacobi{}, 96, [=](char* memory) { return stacked<float>(memory, plane, side).slice(0); });
  }

  // It writes nothing, so its copy moves half of the image.
  const workload slopes{"reduce_f32", image_side, image_side, 4, noise::of<float>(), 0};
  add_copy(slopes);
  add(slopes, "auto", [=](turn at, cudaStream_t stream) {
    sk::reduce(sk::sobel{}, slopes.src<float>(at), slopes.dst<float>(at).data(), sk::border::replicate, stream);
  });

  constexpr sk::index_t side = 512;
  const workload cube = workload::of<float>("heat3d_f32", side, side * side);
  const auto volume = [=](char* memory) { return stacked<float>(memory, cube, side); };
  add_copy(cube);
  add(cube, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(heat{0.1F}, volume(at.input), volume(at.output), sk::border::replicate, stream);
  });
  add_steps(workload::of<float>("heat3d_f32_iterated", side, side * side), heat{0.1F}, 32, volume);

  const workload star = workload::of<float>("laplacian25_f32", side, side * side);
  add_copy(star);
  add(star, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(laplacian25{{-205.F / 24, 8.F / 5, -1.F / 5, 8.F / 315, -1.F / 560}}, volume(at.input), volume(at.output),
              sk::border::replicate, stream);
  });
  add_wave("wave3d_f32", side);
  add_wave("wave3d_f32_ragged", 501);

  add_batch<uchar3>("batch_u8x3", 1024, 224, sk::gaussian<5>(1.1));
}
