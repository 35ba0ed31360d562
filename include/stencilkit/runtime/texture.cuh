// The owner of a texture object. The library never makes one unasked.
#pragma once

#include <stencilkit/core/well_formed.cuh>
#include <stencilkit/memory/texture_reader.cuh>
#include <stencilkit/runtime/cuda_device.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct texture_object {
  cudaTextureObject_t handle = 0;

  texture_object() = default;
  explicit texture_object(const cudaResourceDesc& resource) {
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    const relaxed_capture relaxed;
    own_call().check(cudaCreateTextureObject(&handle, &resource, &sampling, nullptr), "cannot create the texture");
  }
  texture_object(texture_object&& other) noexcept : handle(std::exchange(other.handle, 0)) {}
  texture_object& operator=(texture_object&& other) noexcept {
    texture_object old(std::move(other));
    std::swap(handle, old.handle);
    return *this;
  }
  ~texture_object() {
    if (handle == 0) return;
    const relaxed_capture relaxed;
    cudaDestroyTextureObject(handle);
  }
};

inline std::string format_text(const cudaChannelFormatDesc& format) {
  const char* const kinds[] = {"signed", "unsigned", "float"};
  std::string lanes = std::to_string(format.x);
  for (const int bits : {format.y, format.z, format.w})
    if (bits != 0) lanes += "+" + std::to_string(bits);
  return lanes + " bits " + (format.f <= cudaChannelFormatKindFloat ? kinds[format.f] : "of another kind");
}

}  // namespace detail

/// A two-dimensional source that is read through the texture unit. It is move-only, and it and its memory must
/// outlive the work that uses it: destroying it does not wait.
template <class T>
class texture {
  using layout = detail::texel_layout<detail::scalar_of<T>, detail::channels_of<T>>;
  using reader = detail::texture_reader<detail::scalar_of<T>, detail::channels_of<T>>;

 public:
  /// A CUDA array for T has this format, and this many texels for each pixel of its width.
  static cudaChannelFormatDesc format() { return layout::format(); }
  static constexpr int texels_per_pixel = layout::texels;

  /// Over pitched memory, whose address and pitch must have the device's texture alignment.
  explicit texture(view<const T, 2> memory) : memory_(memory), extent_(memory.extent()) {
    detail::require_well_formed("the texture's view", memory);
    if (memory.empty()) return;
    detail::cuda_device{cudaStreamPerThread}.require_reachable("the texture's view", memory.data());
    require_texture_limits(memory);
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {const_cast<std::remove_const_t<T>*>(memory.data()), format(),
                            static_cast<std::size_t>(width() * texels_per_pixel), static_cast<std::size_t>(height()),
                            static_cast<std::size_t>(memory.pitch())};
    object_ = detail::texture_object(resource);

    resource.res.pitch2D.desc = cudaCreateChannelDesc<uint4>();
    resource.res.pitch2D.width = static_cast<std::size_t>(width()) * sizeof(T) / detail::chunk_bytes;
    const int widest = detail::cuda_device::attribute(cudaDevAttrMaxTexture2DLinearWidth);
    if (resource.res.pitch2D.width > 0 && resource.res.pitch2D.width <= static_cast<std::size_t>(widest))
      chunks_ = detail::texture_object(resource);
  }

  /// Over a two-dimensional CUDA array. One channel is read faster if it was made with cudaArrayTextureGather.
  explicit texture(cudaArray_t array) {
    if (array == nullptr) detail::refuse("the texture's array is null");
    cudaChannelFormatDesc found{};
    cudaExtent size{};
    unsigned flags = 0;
    detail::own_call().check(cudaArrayGetInfo(&found, &size, &flags, array), "cannot query the texture's array");
    gathers_ = (flags & cudaArrayTextureGather) != 0;
    if (size.height == 0 || size.depth != 0)
      detail::refuse("the array is ", size.width, "x", size.height, "x", size.depth,
                     ", but a texture needs a height above 0 and a depth of 0");
    cudaChannelFormatDesc wanted = format();
    if (layout::two_words && found.f <= cudaChannelFormatKindUnsigned) wanted.f = found.f;  // int2 and uint2 both serve
    if (detail::format_text(found) != detail::format_text(wanted))
      detail::refuse("the array's texels are ", detail::format_text(found), ", but the pixel type needs ",
                     detail::format_text(wanted));
    if (size.width % texels_per_pixel != 0)
      detail::refuse("the array is ", size.width, " texels wide, but each pixel takes ", texels_per_pixel);
    extent_ = {size.width / texels_per_pixel, size.height};
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    object_ = detail::texture_object(resource);
  }

  texture(texture&& other) noexcept { *this = std::move(other); }
  texture& operator=(texture&& other) noexcept {
    object_ = std::move(other.object_);
    chunks_ = std::move(other.chunks_);
    memory_ = std::exchange(other.memory_, {});
    extent_ = std::exchange(other.extent_, {});
    gathers_ = other.gathers_;
    return *this;
  }

  [[nodiscard]] cudaTextureObject_t object() const { return object_.handle; }
  [[nodiscard]] stencilkit::extent<2> extent() const { return extent_; }
  [[nodiscard]] index_t width() const { return extent_.width; }
  [[nodiscard]] index_t height() const { return extent_.height; }

  /// The pitched memory under the texture; empty for a CUDA array.
  [[nodiscard]] view<const T, 2> memory() const { return memory_; }

 private:
  friend reader reader_of(const texture& self) {
    return {self.object(), detail::reader_of(self.memory_), self.chunks_.handle, self.gathers_};
  }

  static void require_texture_limits(const view<const T, 2>& memory) {
    using device = detail::cuda_device;
    const auto address = reinterpret_cast<std::uintptr_t>(memory.data());
    if (const int alignment = device::attribute(cudaDevAttrTextureAlignment); address % alignment != 0)
      detail::refuse("the texture's view starts ", address % alignment, " bytes past a multiple of ", alignment,
                     ", the alignment that a texture needs");
    if (const int alignment = device::attribute(cudaDevAttrTexturePitchAlignment); memory.pitch() % alignment != 0)
      detail::refuse("the texture's pitch is ", memory.pitch(), " bytes, but must be a multiple of ", alignment);
    if (memory.pitch() < 0)
      detail::refuse("the texture's pitch is ", memory.pitch(), " bytes, but may not be negative");
    if (const int largest = device::attribute(cudaDevAttrMaxTexture2DLinearPitch); memory.pitch() > largest)
      detail::refuse("the texture's pitch is ", memory.pitch(), " bytes, but the device stops at ", largest);
    const int widest = device::attribute(cudaDevAttrMaxTexture2DLinearWidth) / texels_per_pixel;
    const int tallest = device::attribute(cudaDevAttrMaxTexture2DLinearHeight);
    if (memory.width() > widest || memory.height() > tallest)
      detail::refuse("the texture's view is ", memory.width(), "x", memory.height(), ", but the device stops at ",
                     widest, "x", tallest);
  }

  detail::texture_object object_, chunks_;
  view<const T, 2> memory_;
  bool gathers_ = false;
  stencilkit::extent<2> extent_;
};

template <class T>
texture(view<T, 2>) -> texture<std::remove_const_t<T>>;

STENCILKIT_END_NAMESPACE
