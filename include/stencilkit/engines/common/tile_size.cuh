// This suggests sizes for a tile that is shaped at run time, from the largest down.
#pragma once

#include <stencilkit/memory/planar_tile.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct tile_wish {
  int width;             // on an image that is wide and tall enough
  int bytes_per_output;  // of the source
  int bytes_per_thread;
  int fewest_tiles;  // for each multiprocessor
};

class tile_sizes {
 public:
  static constexpr int most_threads = 256;

  // The first size holds about 16 KB of the source, whatever the image's shape, unless the image is small.
  tile_sizes(extent<2> image, const tile_wish& wish, int multiprocessors) : image_(image), wish_(wish) {
    const int outputs = usual_bytes / wish.bytes_per_output;
    width_ = static_cast<int>(stencilkit::min(image.width, greatest(wish.width, narrowest)));
    height_ = static_cast<int>(
        stencilkit::min(image.height, round_up(greatest(outputs / greatest(width_, narrowest), 1), shortest)));
    while (width_ < image.width && 2 * width_ * height_ <= outputs) width_ *= 2;
    for (bool shrunk = true;
         shrunk && count() < index_t{wish.fewest_tiles} * multiprocessors && width_ * height_ > fewest_outputs;)
      shrunk = shrink();
  }

  [[nodiscard]] tile_extent size() const { return {static_cast<int>(stencilkit::min(image_.width, width_)), height_}; }

  [[nodiscard]] int threads() const {
    const int wanted = size().width * height_ * wish_.bytes_per_output / wish_.bytes_per_thread;
    return clamp(round_up(wanted, warp_threads), +warp_threads, +most_threads);
  }

  // This halves the width while that is over twice the height, and else the height. It returns false at the least size.
  bool shrink() {
    if (width_ > 2 * height_ && width_ > narrowest) width_ = round_up(width_ / 2, +narrowest);
    else if (height_ > shortest) height_ = round_up(height_ / 2, +shortest);
    else return false;
    return true;
  }

 private:
  static constexpr int usual_bytes = 16 * 1024, narrowest = 16, shortest = 8, fewest_outputs = 1024;

  [[nodiscard]] index_t count() const {
    return ceil_div<index_t>(image_.width, width_) * ceil_div<index_t>(image_.height, height_);
  }

  extent<2> image_;
  tile_wish wish_;
  int width_, height_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
