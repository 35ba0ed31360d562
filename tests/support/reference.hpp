// The oracle: plain loops over long doubles. It shares no code with the library.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace reference {

using number = long double;
using numbers = std::vector<number>;

struct image {
  long width = 0, height = 0;
  int channels = 1;
  numbers values;  // row by row, channels interleaved
};

enum class mode : unsigned char { constant, replicate, reflect, reflect_101, wrap, valid, fixed };

struct side {
  mode kind;
  int constant = 0;
};
struct border {
  side left, right, top, bottom;
};

// Brings an index inside one bounce or one lap at a time.
long walk_inside(long index, long size, mode kind);

// What a stencil sees of one output.
struct neighbourhood {
  const image& source;
  const border& sides;
  long x, y;
  int channel;  // of the output

  [[nodiscard]] number of_channel(int c, int dx, int dy) const;
  number operator()(int dx, int dy) const { return of_channel(channel, dx, dy); }
};

struct stencil {
  int left, right, up, down;
  std::function<number(const neighbourhood&)> output;
  int channels = 0;  // of the output, if not the source's
  int stride = 1;
};

struct table {
  int width, height, anchor_x, anchor_y;
  numbers values;
};

stencil correlate(const table& weights);
stencil convolve(const table& weights);
stencil squared_distance(const table& pattern);
stencil sobel(const std::function<number(number gx, number gy)>& combine);

// The dense table that a row and a column make. Each is given as a row.
table outer_product(const table& row, const table& column);
table gaussian(number sigma, int radius);
table ones(int width, int height, int anchor_x, int anchor_y);
// of(values) of the neighbours where the table is not 0.
stencil gather(const table& mask, const std::function<number(numbers&)>& of);
stencil mean(const table& mask);

// The value that this fraction of the others lie below, once NaN is left out.
number ranked(numbers& values, number fraction);
inline number least(numbers& values) { return ranked(values, 0); }
inline number median(numbers& values) { return ranked(values, 0.5); }
inline number greatest(numbers& values) { return ranked(values, 1); }

image apply(const stencil& what, const image& source, const border& sides);
// With an output for every window that touches the source.
image apply_full(const stencil& what, const image& source, const border& sides);

image upside_down(const image& rows);

// Multiples of `step` from low to high, the two ends more often than the rest.
image random_image(long width, long height, int channels, number low, number high, number step, unsigned seed);

// To the nearest integer, ties to even, within low..high.
number round_into(number value, number low, number high);

// Empty if no value is further than `tolerance` from the expected one. NaN equals NaN.
std::string first_difference(const image& found, const image& expected, number tolerance = 0);

}  // namespace reference
