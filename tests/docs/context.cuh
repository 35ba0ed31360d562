// What the manual's snippets use without declaring it.
#pragma once

#include <iostream>
#include <stencilkit/stencilkit.cuh>

namespace sk = stencilkit;

struct above {
  float level;
  __host__ __device__ int operator()(float value) const { return value > level ? 255 : 0; }
};

struct smoother {
  using reach = sk::radius<1, 1>;
  template <class Window, class... Given>
  __host__ __device__ float operator()(Window in, Given... given) const {
    return (in(1, 1) + ... + given(0, 0));
  }
};

extern const sk::view<const std::uint8_t, 2> src, image, pattern;
extern const sk::view<std::uint8_t, 2> dst;
extern const sk::view<float, 2> a, b, c, rhs, scores, device_view;
extern const sk::view<float, 3> volume, other;
extern const std::vector<float> row, column, depth;
extern const float *host_pointer, *host_mask;
extern float* answer;
extern sk::match_result<float>* best;
extern void* memory;
extern cudaArray_t array;
extern cudaStream_t stream, where;
extern const int width, height;
extern const sk::rect area;
extern const sk::sobel<> functor;
extern const sk::borders border;
extern const sk::difference::backward_t form;
extern const cuda::std::plus<> op;
