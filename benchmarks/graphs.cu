// Pipelines that branch, change resolution or take lists, each as one call.
#include <random>
#include <stencilkit/reduce.cuh>

#include "canny.cuh"
#include "plain_kernels.cuh"
#include "strategies.cuh"

namespace {

using namespace bench;

constexpr int width = 3840, height = 2160;
constexpr sk::index_t pixels = sk::index_t{width} * height;

// The fields of a workload lie one after another.
template <class T>
sk::view<T, 2> image_at(char* memory, int field = 0) {
  return {reinterpret_cast<T*>(memory) + field * pixels, {width, height}};
}

struct sharpen {
  float amount;
  __host__ __device__ float operator()(float own, float blurred) const { return own + amount * (own - blurred); }
};
struct minus {
  __host__ __device__ float operator()(float a, float b) const { return a - b; }
};

template <class In, class Out, class Functor>
void add_mirrored(const std::string& name, const Functor& functor) {
  const workload work{name, width, height, sizeof(In), noise::of<In>(), sizeof(Out)};
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(functor, image_at<In>(at.input), image_at<Out>(at.output), sk::border::reflect_101, stream);
  });
}

struct moments {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float4 operator()(sk::pixel<float, 1> guide, sk::pixel<float, 1> image) const {
    return {guide[0], image[0], guide[0] * guide[0], guide[0] * image[0]};
  }
};
struct fit_line {
  static constexpr bool whole_pixel = true;
  float epsilon;
  __host__ __device__ float2 operator()(sk::pixel<float, 4> mean) const {
    const float slope = (mean[3] - mean[0] * mean[1]) / (mean[2] - mean[0] * mean[0] + epsilon);
    return {slope, mean[1] - slope * mean[0]};
  }
};
struct on_line {
  static constexpr bool whole_pixel = true;
  __host__ __device__ float operator()(sk::pixel<float, 1> guide, sk::pixel<float, 2> line) const {
    return line[0] * guide[0] + line[1];
  }
};

void add_guided(int radius) {
  const workload work{"guided" + std::to_string(radius) + "_f32", width, height, 8, noise::of<float>(), 4};
  const auto mean = sk::box(2 * radius + 1);
  const auto guided =
      sk::fork(sk::pick<0>, sk::map(moments{}) | mean | sk::map(fit_line{0.01F}) | mean) | sk::map(on_line{});
  add_copy(work);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(guided, sk::zip(image_at<float>(at.input), image_at<float>(at.input, 1)), image_at<float>(at.output),
              sk::border::replicate, stream);
  });
}

struct gap {
  __host__ __device__ u8 operator()(int left, int right) const { return static_cast<u8>(sk::abs(left - right)); }
};

void add_stereo() {
  const workload work{"stereo_u8", width, height, 2, {}, 1};
  std::vector<sk::point> offsets;
  offsets.reserve(plain_stereo::disparities);
  for (int d = 0; d < plain_stereo::disparities; ++d) offsets.emplace_back(-d, 0);
  const auto stereo = sk::over_shifts(offsets, sk::map(gap{}) | sk::box(2 * plain_stereo::radius + 1), sk::argmin{});
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(stereo, sk::zip(image_at<u8>(at.input), image_at<u8>(at.input, 1)), image_at<u8>(at.output),
              sk::border::replicate, stream);
  });
  add(work, "plain", [](turn at, cudaStream_t stream) {
    const dim3 blocks((width - 1) / plain_stereo::columns + 1, (height - 1) / plain_stereo::rows + 1);
    match_blocks<<<blocks, plain_stereo::threads, 0, stream>>>(
        image_at<u8>(at.input).data(), image_at<u8>(at.input, 1).data(), image_at<u8>(at.output).data(), width, height);
  });
}

// The bands and the last level take 4/3 of the source, and the levels between them lie behind those.
void add_pyramid() {
  add_copy({"laplacian_pyramid_f32", width / 3, height, 12, noise::of<float>(), 16});
  add({"laplacian_pyramid_f32", width, height, 4, noise::of<float>(), 7}, "auto", [](turn at, cudaStream_t stream) {
    const auto band = sk::fork(sk::pick<0>, sk::pick<1> | sk::pyramid_up{}) | sk::map(minus{});
    auto* next = reinterpret_cast<float*>(at.output);
    const auto image_of = [&](sk::extent<2> size) {
      return sk::view(std::exchange(next, next + size.width * size.height), size);
    };
    sk::view<float, 2> fine = image_at<float>(at.input);
    for (int level = 1; level < 6; ++level) {
      const auto coarse = image_of(sk::output_extent(sk::pyramid_down{}, fine.extent(), sk::border::replicate));
      sk::apply(sk::pyramid_down{}, fine, coarse, sk::border::replicate, stream);
      sk::apply(band, sk::zip(fine, coarse), image_of(fine.extent()), sk::border::replicate, stream);
      fine = coarse;
    }
  });
}

// Each cell of 160x160 has a crop of 24 to 151 pixels each way.
void add_crops() {
  constexpr int cell = 160;
  std::vector<crop_area> crops;
  std::minstd_rand random(1);
  const auto below = [&](unsigned end) { return static_cast<int>(random() / 64 % end); };
  for (int y = 0; y + cell <= height; y += cell)
    for (int x = 0; x + cell <= width; x += cell)
      crops.push_back({x + below(8), y + below(8), 24 + below(128), 24 + below(128)});
  const auto views_in = [=](char* memory) {
    std::vector<sk::view<u8, 2>> views;
    views.reserve(crops.size());
    for (const crop_area& crop : crops)
      views.push_back(image_at<u8>(memory).crop({crop.x, crop.y, crop.width, crop.height}));
    return views;
  };

  const workload work = workload::of<u8>("crops_u8", width, height);
  const auto blur = sk::gaussian<5>(1.0);
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    sk::apply(blur, views_in(at.input), views_in(at.output), sk::border::replicate, stream);
  });
  add_prepared(work, "device_list", [=](const auto& buffers) -> call {
    std::vector<std::shared_ptr<sk::view<u8, 2>>> lists;
    for (int i = 0; i < buffers.turns(); ++i) {
      lists.push_back(on_device(views_in(buffers[i].input)));
      lists.push_back(on_device(views_in(buffers[i].output)));
    }
    return [=](turn at, cudaStream_t stream) {
      const auto list = [&](int side) {
        return sk::device_list(lists[2 * at.index + side].get(), crops.size(), {cell, cell});
      };
      sk::apply(blur, list(0), list(1), sk::border::replicate, stream);
    };
  });
  add_prepared(work, "plain", [=](const auto& /*buffers*/) -> call {
    return [list = on_device(crops), count = static_cast<unsigned>(crops.size())](turn at, cudaStream_t stream) {
      blur_crops<<<dim3(cell / 32, cell / 8, count), dim3(32, 8), 0, stream>>>(
          image_at<u8>(at.input).data(), image_at<u8>(at.output).data(), width, list.get(),
          {0.40262F, 0.24420F, 0.05449F});
    };
  });
}

struct laplacian {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ double operator()(Window in) const {
    return 4 * in(0, 0) - (in(1, 0) + in(0, 1) + in(-1, 0) + in(0, -1));
  }
};
struct fluxes {
  using reach = sk::reach<sk::range<0, 1>, sk::range<0, 1>>;
  template <class In, class Laplacian>
  __host__ __device__ auto operator()(In in, Laplacian curve) const {
    return sk::results(limited(curve(1, 0) - curve(0, 0), in(1, 0) - in(0, 0)),
                       limited(curve(0, 1) - curve(0, 0), in(0, 1) - in(0, 0)));
  }
};
struct update {
  using reach = sk::reaches<sk::radius<0>, sk::radius<0>, sk::reach<sk::range<-1, 0>>,
                            sk::reach<sk::range<0, 0>, sk::range<-1, 0>>>;
  template <class In, class Coefficient, class X, class Y>
  __host__ __device__ double operator()(In in, Coefficient coefficient, X x, Y y) const {
    return in(0, 0) - coefficient(0, 0) * (x(0, 0) - x(-1, 0) + y(0, 0) - y(0, -1));
  }
};

// This is the horizontal diffusion of a weather model, on arrays that have a halo of 2.
void add_diffusion() {
  constexpr int side = 1028, levels = 80;
  const workload work{"hdiff_f64", side, sk::index_t{side} * levels, 16, noise::of<double>(), 8};
  const auto input = [=](turn at, int field) {
    return stacked<double>(at.input + field * work.bytes() / 2, work, side);
  };
  add(work, "auto", [=](turn at, cudaStream_t stream) {
    const auto diffusion = sk::fork(sk::pick<0, 1>, sk::pick<0> | laplacian{}) |
                           sk::fork(sk::pick<0, 1>, sk::pick<0, 2> | fluxes{}) | update{};
    sk::apply(diffusion, sk::zip(input(at, 0), input(at, 1)),
              stacked<double>(at.output, work, side).crop({2, 2, 0, side - 4, side - 4, levels}), sk::border::valid,
              stream);
  });
  add(work, "plain", [=](turn at, cudaStream_t stream) {
    diffuse_horizontally<<<dim3((side + 63) / 64, side / 4, levels), dim3(64, 4), 0, stream>>>(
        input(at, 0).data(), input(at, 1).data(), reinterpret_cast<double*>(at.output), side);
  });
}

// This is the step of a conjugate gradient that applies the matrix, and takes a dot product on the way.
struct product_and_dot {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window p) const {
    const float q = 4 * p(0, 0) - (p(1, 0) + p(0, 1) + p(-1, 0) + p(0, -1));
    return sk::results(q, q * p(0, 0));
  }
};

void add_product_and_dot() {
  const workload work{"store_and_sum_f32", width, height, 4, noise::of<float>(), 4, 0, 4};
  add_copy(work);
  add(work, "auto", [](turn at, cudaStream_t stream) {
    sk::apply(product_and_dot{}, image_at<float>(at.input),
              sk::zip(image_at<float>(at.output), sk::sum_into(image_at<float>(at.output, 1).data())),
              sk::border::constant(0), stream);
  });
}

}  // namespace

void bench::add_graph_rows() {
  const auto unsharp = sk::fork(sk::pick<0>, sk::gaussian(1.0)) | sk::map(sharpen{1.5F});
  add_mirrored<u8, u8>("unsharp_u8", unsharp);
  add_mirrored<uchar3, uchar3>("unsharp_u8x3", unsharp);
  add_mirrored<float, float>("unsharp_f32", unsharp);
  add_mirrored<u8, float>("dog_u8", sk::fork(sk::gaussian(1.0), sk::gaussian(1.6)) | sk::map(minus{}));
  add_plain<u8>(workload::of<u8>("canny_front_u8", width, height), canny_front());
  for (const int radius : {2, 8}) add_guided(radius);
  add_stereo();
  add_pyramid();
  add_crops();
  add_diffusion();
  add_product_and_dot();
}
