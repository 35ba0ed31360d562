// A functor with plain loops keeps its taps in registers, which only the GPU's compiler can show.
#include <stencilkit/measure.cuh>

#include "support/fields.cuh"

using namespace test;

namespace {

struct plain_loops {
  using reach = sk::radius<1, 1, 1>;

  __host__ __device__ static constexpr double weight(int squared) {
    return squared == 0 ? 0.5 : (squared == 1 ? 0.25 : (squared == 2 ? 0.125 : 0.0625));
  }
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    float sum = 0;
    for (int z = -1; z <= 1; ++z)
      for (int y = -1; y <= 1; ++y)
        for (int x = -1; x <= 1; ++x)
          sum += static_cast<float>(weight(x * x + y * y + z * z)) * static_cast<float>(in(x, y, z));
    return sum;
  }
};

struct long_arms {
  using reach = sk::radius<4, 4, 4>;

  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    float sum = u(0);
    for (int i = 1; i <= 4; ++i)
      sum += (u(-i) + u(i) + u(0, -i) + u(0, i) + u(0, 0, -i) + u(0, 0, i)) * static_cast<float>(i);
    return sum;
  }
};

struct rolled_arms {
  using reach = sk::radius<4, 4, 4>;

  template <class Window>
  __host__ __device__ float operator()(Window u) const {
    float sum = 0;
    STENCILKIT_NO_UNROLL
    for (int i = -4; i <= 4; ++i) sum += u(i) + u(0, i) + u(0, 0, i);
    return sum;
  }
};

template <class Time>
std::size_t local_bytes_in(const Time& time) {
  cudaFuncAttributes compiled{};
  REQUIRE(cudaFuncGetAttributes(&compiled, time.plan.launches.at(0).kernel) == cudaSuccess);
  return compiled.localSizeBytes;
}

volume large_zeros() { return {{128, 128, 128}, {128, 1 << 14, 1, numbers(std::size_t{1} << 21)}}; }

template <class T, bool Iterates = false>
std::size_t local_bytes(const layout& rows) {
  const volume zeros{{64, 8, 8}, {64, 64, 1, numbers(4096)}};
  const field<T, 3> src(zeros, rows), dst(zeros, rows);
  const auto call = [&](const auto& where) {
    if constexpr (Iterates)
      static_cast<void>(sk::iterate(plain_loops{}, 1, src.view(), dst.view(), sk::border::replicate, where));
    else sk::apply(plain_loops{}, src.view(), dst.view(), sk::border::replicate, where);
  };
  return local_bytes_in(sk::measure(call, device(), sk::cache::warm));
}

}  // namespace

TEST_CASE("plain loops in a volume use no local memory") {
  require_gpu();
  for (const layout& rows : {every_layout[0].src, every_layout[2].src}) {
    CHECK(local_bytes<u8>(rows) == 0);
    CHECK(local_bytes<float>(rows) == 0);
    CHECK(local_bytes<double, true>(rows) == 0);
  }
}

TEST_CASE("a star of radius 4 marches in registers, alone and in time steps") {
  require_gpu();
  const volume zeros = large_zeros();
  for (const layout& rows : {every_layout[0].src, every_layout[2].src}) {
    const field<float, 3> a(zeros, rows), b(zeros, rows);
    const auto step = [&](const auto& where) {
      static_cast<void>(sk::iterate(long_arms{}, 1, a.view(), b.view(), sk::border::replicate, where));
    };
    for (const auto& time : {sk::measure(long_arms{}, a.view(), b.view(), sk::border::fixed, device(), sk::cache::warm),
                             sk::measure(step, device(), sk::cache::warm)}) {
      CHECK(std::string(time.plan.launches.at(0).engine) == "brick");
      CHECK(time.plan.launches.at(0).variant.in_registers);
      CHECK(local_bytes_in(time) <= 256);
    }
  }
}

TEST_CASE("a loop that stays rolled does not put a patch in local memory") {
  require_gpu();
  const volume zeros = large_zeros();
  for (const layout& rows : {every_layout[0].src, every_layout[2].src}) {
    const field<float, 3> src(zeros, rows), dst(zeros, rows);
    CHECK(local_bytes_in(
              sk::measure(rolled_arms{}, src.view(), dst.view(), sk::border::fixed, device(), sk::cache::warm)) <= 256);
  }
}
