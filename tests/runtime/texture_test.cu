// sk::texture as an owner and as a source. The sweeps check what is read through it.
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/places.cuh"

using namespace test;
using Catch::Matchers::StartsWith;

static_assert(!std::is_copy_constructible_v<sk::texture<u8>> && std::is_nothrow_move_assignable_v<sk::texture<u8>>);

TEST_CASE("the planner reads an array through its texture, and pitched memory directly") {
  require_gpu();
  const buffer<u8> src(row_of({0, 10, 30, 5})), dst(4, 1);
  const auto array = array_holding(src.view());
  sk::texture<u8> source(src.view());
  for (const sk::strategy_kind expected : {sk::strategy_kind::grid_stride, sk::strategy_kind::texture}) {
    const buffer<u8> fresh(4, 1);
    CHECK(sk::plan(sk::sobel{}, source, fresh.view(), sk::border::replicate, 0).launches.at(0).strategy == expected);
    sk::apply(sk::sobel{}, source, fresh.view(), sk::border::replicate, 0);
    CHECK(fresh.result().values == numbers{40, 120, 20, 100});
    source = sk::texture<u8>(array.get());
  }
  CHECK(refusal([&] {
          sk::plan(sk::sobel{}, source, dst.view(), sk::border::wrap, device().with(sk::strategy::tile));
        }) == "strategy::tile cannot serve: src is a CUDA array, which only strategy::texture reads");
}

TEST_CASE("a texture keeps its patches when the valid border shifts it") {
  require_gpu();
  const buffer<u8> src(66, 34), dst(64, 32);
  const auto by_texture = device().with(sk::strategy::texture);
  CHECK(sk::plan(sk::sobel{}, sk::texture(src.view()), dst.view(), sk::border::valid, by_texture)
            .launches.at(0)
            .single_pixels == 0);
}

TEST_CASE("a texture runs on a fixed grid") {
  require_gpu();
  const image input = reference::random_image(75, 19, 1, 0, 40, 1, 2);
  const buffer<u8> src(input), by_memory(75, 19), by_texture(75, 19);
  const sk::texture source(src.view());
  sk::apply(sk::sobel{}, src.view(), by_memory.view(), sk::border::wrap, 0);
  sk::apply(sk::sobel{}, source, by_texture.view(), sk::border::wrap,
            device().with(sk::grid{2, 13}).with(sk::strategy::texture));
  CHECK(by_texture.result().values == by_memory.result().values);
}

TEST_CASE("what a texture cannot be made of is named") {
  require_gpu();
  const auto refusal_of = [](auto memory) { return refusal([&] { const sk::texture<u8> made(memory); }); };
  CHECK_THAT(refusal_of(buffer<u8>(64, 4, {16}).view()),
             StartsWith("the texture's view starts 16 bytes past a multiple of"));
  CHECK_THAT(refusal_of(buffer<u8>(65, 4, {0, 0}).view()),
             StartsWith("the texture's pitch is 65 bytes, but must be a multiple of"));
  CHECK_THAT(refusal_of(buffer<u8>(1, 200'000).view()),
             StartsWith("the texture's view is 1x200000, but the device stops at"));
  CHECK(refusal_of(cudaArray_t{}) == "the texture's array is null");
  CHECK(refusal_of(array_holding(buffer<float2>(4, 2).view()).get()) ==
        "the array's texels are 32+32 bits float, but the pixel type needs 8 bits unsigned");

  const buffer<u8> pixels(64, 4);
  const sk::texture source(pixels.view());
  CHECK_THAT(refusal([&] { sk::apply(sk::sobel{}, source, pixels.view(), sk::border::wrap, 0); }),
             StartsWith("src and dst share"));
}
