// This collective stages a tile in your own kernels, as the tile engine does in the library's.
#pragma once

#include <stencilkit/core/window.cuh>
#include <stencilkit/memory/input_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// Width x Height pixels of type T and their halo, loaded together by a block of exactly Threads threads, of any shape.
///
///     using tile = sk::block_tile<float, sk::radius<1, 1>, 32, 8, 256>;
///     __shared__ tile::storage storage;
///     const tile in(storage, image, {blockIdx.x * 32, blockIdx.y * 8}, sk::border::replicate);
///     const float edge = sk::sobel{}(in.window_at(threadIdx.x, threadIdx.y));
template <class T, class Reach, int Width, int Height, int Threads>
class block_tile {
  static_assert(detail::is_reach<Reach>, "stencilkit: block_tile takes a reach, such as radius<1, 1>");
  using tile_type = detail::input_tile<detail::scalar_of<T>, detail::channels_of<T>, Reach, Width, Height>;

 public:
  using window_type =
      window<detail::memory_patch<detail::scalar_of<T>, detail::channels_of<T>, Reach>, (detail::channels_of<T> > 1)>;

  struct alignas(detail::chunk_bytes) storage {
    char bytes[tile_type::bytes];
  };

  /// Every thread of the block calls this, with the same arguments. It ends with a barrier; before `shared` is used
  /// again, the block needs another. The tile may hang over the edges of the image.
  template <class U, int Rank>
  __device__ block_tile(storage& shared, const view<U, Rank>& image, point corner, const borders& border)
      : tile_(shared.bytes, corner) {
    static_assert(std::is_same_v<const U, const T>, "stencilkit: the view's pixel type is not the tile's");
    static_assert(Rank < 3 && Reach::depth == 1, "stencilkit: a block_tile is flat; give it volume.slice(z)");
    if (blockDim.x * blockDim.y * blockDim.z != Threads)
      detail::stop("stencilkit: the block has another number of threads than its block_tile");
    if (image.empty()) detail::stop("stencilkit: a block_tile was given an empty view");
    const auto thread = static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
    tile_.template stage<Threads>(thread, detail::with_borders(image, border), Width, Height);
    __syncthreads();
  }

  /// The window round (x, y) of the tile. It yields pixels if T has several channels.
  [[nodiscard]] __device__ window_type window_at(detail::integer x, detail::integer y = 0) const {
    if (!rect(0, 0, Width, Height).contains({x, y})) detail::stop("stencilkit: the centre lies outside the block_tile");
    return {tile_.at(static_cast<int>(x.value), static_cast<int>(y.value)), 0, 0};
  }

 private:
  tile_type tile_;
};

STENCILKIT_END_NAMESPACE
