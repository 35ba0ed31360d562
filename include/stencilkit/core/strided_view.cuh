// A view of an array in any layout: it has a stride along each axis, and one between its channels.
#pragma once

#include <stencilkit/core/view.cuh>

STENCILKIT_BEGIN_NAMESPACE

/// As the channel count of a strided_view, it says that the count is known only at run time.
inline constexpr int any_channels = -1;

/// Elements of T that lie any number of bytes apart along each axis. Strides may be negative, and in a source 0.
///
/// With one channel, an element is a whole pixel. Otherwise T is a number, and the channels have a stride too.
/// The calls that take a view check it.
template <class T, int Rank, int Channels = 1>
class strided_view {
  static_assert(Rank >= 1 && Rank <= 3,
                "stencilkit: a view has one to three dimensions; sk::with_channels takes one more for the channels");
  static_assert(detail::is_pixel_type<T>,
                "stencilkit: a view holds integers or floats of up to 64 bits, alone, in a pixel or in a vector type");
  static_assert(Channels == 1 || detail::channels_of<T> == 1, "stencilkit: a channel is one real number");
  static_assert(Channels == any_channels || (Channels >= 1 && Channels <= 4),
                "stencilkit: a pixel has 1 to 4 channels; give a larger count at run time");

 public:
  using element_type = T;
  static constexpr int rank = Rank;

  strided_view() = default;

  /// The strides are in bytes, x first.
  strided_view(T* data, stencilkit::extent<Rank> size, const detail::integer (&stride_bytes)[Rank])
      : data_(data), extent_(size) {
    require_one_channel();
    for (int axis = 0; axis < Rank; ++axis) strides_[axis] = stride_bytes[axis].value;
  }

  template <class U, std::enable_if_t<detail::views_as<U, T> && Channels == 1, int> = 0>
  strided_view(const view<U, Rank>& rows)
      : data_(rows.data()), extent_(rows.extent()), strides_{sizeof(T), rows.pitch(), rows.slice_pitch()} {}

  template <class U, std::enable_if_t<detail::views_as<U, T>, int> = 0>
  strided_view(const strided_view<U, Rank, Channels>& other)
      : strided_view(other, other.channels(), other.channel_stride()) {}

  /// Another array with the extent and the strides of `like`, such as another member of its structs.
  template <class U, int Others>
  strided_view(T* data, const strided_view<U, Rank, Others>& like)
      : data_(data), extent_(like.extent_), strides_{like.strides_[0], like.strides_[1], like.strides_[2]} {
    if constexpr (Channels == Others) {
      channels_ = like.channels_;
      channel_stride_ = like.channel_stride_;
    } else {
      require_one_channel();
    }
  }

  /// The last extent is x.
  template <class Mdspan,
            std::enable_if_t<Mdspan::rank() == Rank && detail::views_as<detail::mdspan_element<Mdspan>, T>, long> = 0>
  strided_view(const Mdspan& mdspan) : strided_view(mdspan, Rank) {}

  /// The same, but it leaves out one dimension, where the index stays 0.
  template <class Mdspan, class = detail::mdspan_element<Mdspan>>
  strided_view(const Mdspan& mdspan, std::size_t left_out) : data_(detail::first_element(mdspan)) {
    require_one_channel();
    index_t sizes[] = {1, 1, 1};
    for (std::size_t axis = 0, dimension = Mdspan::rank(); axis < Rank; ++axis) {
      dimension -= dimension - 1 == left_out ? 2 : 1;
      sizes[axis] = static_cast<index_t>(mdspan.extent(dimension));
      strides_[axis] = detail::stride_in_bytes(mdspan, dimension);
    }
    extent_ = detail::extent_of<Rank>(sizes[0], sizes[1], sizes[2]);
  }

  /// This view's elements become channel 0 of `count`.
  [[nodiscard]] strided_view<T, Rank, any_channels> with_channels(detail::integer count,
                                                                  detail::integer stride_bytes) const {
    return {*this, count.value, stride_bytes.value};
  }
  /// The same for a count that a functor on whole pixels can know.
  template <int Count>
  [[nodiscard]] strided_view<T, Rank, Count> with_channels(detail::integer stride_bytes) const {
    return {*this, Count, stride_bytes.value};
  }

  [[nodiscard]] STENCILKIT_INLINE T* data() const { return data_; }
  [[nodiscard]] STENCILKIT_INLINE stencilkit::extent<Rank> extent() const { return extent_; }
  [[nodiscard]] STENCILKIT_INLINE index_t width() const { return extent_.width; }
  [[nodiscard]] STENCILKIT_INLINE index_t height() const { return extent_.height; }
  [[nodiscard]] STENCILKIT_INLINE index_t depth() const { return extent_.depth; }
  [[nodiscard]] STENCILKIT_INLINE index_t channels() const { return channels_; }
  /// In bytes. Axis 0 is x.
  [[nodiscard]] STENCILKIT_INLINE index_t stride(int axis) const { return strides_[axis]; }
  [[nodiscard]] STENCILKIT_INLINE index_t channel_stride() const { return channel_stride_; }
  [[nodiscard]] STENCILKIT_INLINE bool empty() const {
    return width() == 0 || height() == 0 || depth() == 0 || channels() == 0;
  }

  /// Unchecked.
  STENCILKIT_INLINE T& operator()(point at, detail::integer channel = 0) const {
    return *detail::advance_bytes(
        data_, at.x * strides_[0] + at.y * strides_[1] + at.z * strides_[2] + channel.value * channel_stride_);
  }

  /// An image of its own: its border starts at its edges, and its positions at 0.
  [[nodiscard]] strided_view crop(detail::area_of_rank<Rank> area) const {
    const cuboid all = area;
    strided_view part = *this;
    part.extent_ = detail::extent_of_part("crop", all, extent_);
    if (!all.empty()) part.data_ = &(*this)({all.x, all.y, all.z});
    return part;
  }

  /// A source that gives what the whole view would give in `area`.
  [[nodiscard]] stencilkit::region<T, Rank, strided_view> region(detail::area_of_rank<Rank> area) const {
    return {*this, area};
  }

 private:
  template <class, int, int>
  friend class strided_view;

  static void require_one_channel() {
    static_assert(Channels == 1, "stencilkit: channels need a stride of their own, which with_channels takes");
  }

  template <class U, int Others>
  strided_view(const strided_view<U, Rank, Others>& other, index_t count, index_t stride_bytes)
      : data_(other.data_),
        extent_(other.extent_),
        strides_{other.strides_[0], other.strides_[1], other.strides_[2]},
        channels_(count),
        channel_stride_(stride_bytes) {
    static_assert(Others == 1 || Others == Channels, "stencilkit: the view has its channels already");
  }

  T* data_ = nullptr;
  stencilkit::extent<Rank> extent_;
  index_t strides_[3] = {};
  index_t channels_ = Channels == any_channels ? 1 : Channels, channel_stride_ = 0;
};

template <class T, std::size_t N>
strided_view(T*, const detail::integer (&)[N], const detail::integer (&)[N]) -> strided_view<T, static_cast<int>(N)>;
template <class T, class I, std::enable_if_t<std::is_integral_v<I>, int> = 0>
strided_view(T*, I, const detail::integer (&)[1]) -> strided_view<T, 1>;
template <class T, int Rank>
strided_view(const view<T, Rank>&) -> strided_view<T, Rank>;
template <class Mdspan>
strided_view(const Mdspan&) -> strided_view<detail::mdspan_element<Mdspan>, static_cast<int>(Mdspan::rank())>;

/// An mdspan whose channels lie along `dimension`: 0 for CHW, 2 for HWC, 1 for NCHW. Of its other extents, the last is
/// x. Only a functor on whole pixels needs the Count.
template <int Count = any_channels, class Mdspan, class T = detail::mdspan_element<Mdspan>>
auto with_channels(const Mdspan& mdspan, int dimension) {
  constexpr int dimensions = Mdspan::rank();
  if (dimension < 0 || dimension >= dimensions)
    detail::refuse("the channels are to lie along dimension ", dimension, ", but the mdspan has 0 to ", dimensions - 1);
  const auto along = static_cast<std::size_t>(dimension);
  const strided_view<T, dimensions - 1> first(mdspan, along);
  const auto count = static_cast<index_t>(mdspan.extent(along));
  if constexpr (Count == any_channels) {
    return first.with_channels(count, detail::stride_in_bytes(mdspan, along));
  } else {
    if (count != Count) detail::refuse("the mdspan has ", count, " channels, but ", Count, " were named");
    return first.template with_channels<Count>(detail::stride_in_bytes(mdspan, along));
  }
}

STENCILKIT_END_NAMESPACE
