// Sizes past the limits of a grid's y and of 32-bit indices.
#include "support/places.cuh"

using namespace test;

namespace {

struct identity {
  using reach = sk::radius<1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(0, 0);
  }
};

// These two use nothing of the library's.
__global__ void fill_ramp(u8* bytes, std::size_t count) {
  for (std::size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += std::size_t{gridDim.x} * 256)
    bytes[i] = static_cast<u8>(i % 251);
}
__global__ void count_wrong_steps(const u8* steps, std::size_t count, unsigned* wrong) {
  for (std::size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += std::size_t{gridDim.x} * 256)
    if (steps[i] != (i == 0 ? 0 : (i % 251 == 0 ? 6 : 1))) atomicAdd(wrong, 1);
}

}  // namespace

TEST_CASE("more rows or columns than a grid's y can count") {
  constexpr long length = 2'097'121;
  for (const bool tall : {true, false}) {
    image input = flat(tall ? 3 : length, tall ? length : 3, 0);
    for (long i = 0; i < 3 * length; ++i)
      input.values[static_cast<std::size_t>(i)] = static_cast<number>((tall ? i / 3 : i % length) % 251);
    for_each_target([&](const auto& where) {
      const buffer<u8> src(input, {0, 0}), dst(input.width, input.height, {0, 0});
      sk::apply(identity{}, src.view(), dst.view(), sk::border::replicate, where);
      CHECK(reference::first_difference(dst.result(), input) == "");
    });
  }
}

TEST_CASE("more elements than 32 bits can count", "[huge]") {
  require_gpu();
  for (const std::size_t count : {(std::size_t{1} << 31) - 1, (std::size_t{1} << 32) + 5}) {
    std::size_t available = 0, total = 0;
    sk::check(cudaMemGetInfo(&available, &total));
    if (available < 2 * count + (std::size_t{1} << 28)) SKIP("the GPU has too little free memory");
    const std::size_t each = (count / 256 + 1) * 256;
    u8* memory = nullptr;
    sk::check(cudaMalloc(&memory, 2 * each));
    const std::unique_ptr<u8, decltype(&cudaFree)> owner(memory, cudaFree);
    fill_ramp<<<4096, 256>>>(memory, count);

    for_each_target([&](const auto& where) {
      for (u8* const steps : {memory + each, memory + each + 1}) {
        const buffer<unsigned> wrong(flat(1, 1, 0));
        sk::check(cudaMemset(steps, 0xCD, count));
        sk::adjacent_difference(sk::view(memory, count), sk::view(steps, count), sk::difference::backward, where);
        count_wrong_steps<<<4096, 256>>>(steps, count, wrong.row().data());
        CHECK(wrong.read().values[0] == 0);
      }
    });
  }
}
