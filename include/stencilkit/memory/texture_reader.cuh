// How pixels are laid out as texels, and how they are fetched.
#pragma once

#include <stencilkit/memory/source.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A texel has 1, 2 or 4 lanes of at most 32 bits. A pixel that does not fit one takes a texel for each channel.
template <class Scalar, int Channels>
struct texel_layout {
  static constexpr bool two_words = sizeof(Scalar) == 8;
  static constexpr int texels = Channels == 3 || two_words ? Channels : 1;
  static constexpr int lanes = two_words ? 2 : Channels / texels;
  static constexpr int lane_bits = two_words ? 32 : 8 * static_cast<int>(sizeof(Scalar));
  static constexpr bool is_float = std::is_same_v<Scalar, float> || std::is_same_v<Scalar, __half>;

  static cudaChannelFormatDesc format() {
    const auto bits = [](int lane) { return lane < lanes ? lane_bits : 0; };
    const bool is_signed = std::is_signed_v<Scalar> && is_integer<Scalar>;
    return {bits(0), bits(1), bits(2), bits(3),
            is_float ? cudaChannelFormatKindFloat
                     : (is_signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned)};
  }
};

// Borders are resolved before a fetch. The hardware has only two of them for coordinates in texels.
// Unlike tex2D, these fetches take integer coordinates, and shrink to the lanes that the functor uses.
template <class Scalar, int Channels>
struct texture_reader {
  using scalar = Scalar;
  static constexpr int channels = Channels;
  static constexpr bool in_memory = false;

  cudaTextureObject_t object;
  memory_reader<Scalar, Channels> memory;  // null for a CUDA array
  cudaTextureObject_t chunks = 0;          // the same pitched memory, in texels of 16 bytes
  bool gathers = false;                    // the array allows `quad`

  [[nodiscard]] __device__ __forceinline__ pixel<word, 4> chunk(int column, int y) const {
    return fetch(chunks, column, y);
  }

  // The four pixels of one channel from (x, y), row by row.
  [[nodiscard]] __device__ __forceinline__ pixel<Scalar, 4> quad(int x, int y) const {
    pixel<word, 4> texels{};
    asm("tld4.r.2d.v4.u32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=r"(texels[2]), "=r"(texels[3]), "=r"(texels[1]), "=r"(texels[0])
        : "l"(object), "f"(static_cast<float>(x + 1)), "f"(static_cast<float>(y + 1)));
    return {from_lane(texels[0]), from_lane(texels[1]), from_lane(texels[2]), from_lane(texels[3])};
  }

  __device__ __forceinline__ pixel<Scalar, Channels> operator()(index_t x, index_t y) const {
    using layout = texel_layout<Scalar, Channels>;
    pixel<Scalar, Channels> value{};
    pixel<word, 4> texel{};
    STENCILKIT_UNROLL
    for (int c = 0; c < Channels; ++c) {
      if (c < layout::texels) texel = fetch(object, static_cast<int>(x) * layout::texels + c, static_cast<int>(y));
      if constexpr (layout::two_words) value[c] = bit_copy<Scalar>(std::uint64_t{texel[1]} << 32 | texel[0]);
      else value[c] = from_lane(texel[layout::texels > 1 ? 0 : c]);
    }
    return value;
  }

 private:
  static __device__ __forceinline__ Scalar from_lane(word lane) {
    if constexpr (std::is_same_v<Scalar, __half>) return __float2half_rn(bit_copy<float>(lane));
    else return bit_copy<Scalar>(static_cast<unsigned_of_size<sizeof(Scalar)>>(lane));
  }

  static __device__ __forceinline__ pixel<word, 4> fetch(cudaTextureObject_t from, int x, int y) {
    pixel<word, 4> texel{};
    asm("tex.2d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
        : "=r"(texel[0]), "=r"(texel[1]), "=r"(texel[2]), "=r"(texel[3])
        : "l"(from), "r"(x), "r"(y));
    return texel;
  }
};

// Each of these can be read in fewer ways than the one before it.
enum class source_kind : unsigned char { memory, pitched_texture, cuda_array };

template <class Reader>
source_kind kind_of(const Reader& /*reader*/) {
  return source_kind::memory;
}
template <class Scalar, int Channels>
source_kind kind_of(const texture_reader<Scalar, Channels>& reader) {
  return reader.memory.data == nullptr ? source_kind::cuda_array : source_kind::pitched_texture;
}

template <class... Readers>
source_kind most_limited_kind(const Readers&... readers) {
  return static_cast<source_kind>(greatest(static_cast<int>(kind_of(readers))...));
}

template <class Source>
inline constexpr bool is_texture_source = false;
template <class Scalar, int Channels, class Reach, bool CentreMayBeOutside>
inline constexpr bool is_texture_source<image_source<texture_reader<Scalar, Channels>, Reach, CentreMayBeOutside>> =
    true;

// For a pitched texture this gives the memory under it, and any other source as it is.
template <class Source>
decltype(auto) from_memory(const Source& source) {
  if constexpr (is_texture_source<Source>) {
    using reader = decltype(source.image.read.memory);
    return image_source<reader, typename Source::reach, Source::centre_may_be_outside>{
        {source.image.read.memory, source.image.x, source.image.y}, source.first_centre};
  } else {
    return source;
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
