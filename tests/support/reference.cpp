#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <sstream>

namespace reference {

long walk_inside(long index, long size, mode kind) {
  while (index < 0 || index >= size) {
    if (kind == mode::wrap) index += index < 0 ? size : -size;
    else if (kind == mode::reflect) index = index < 0 ? -1 - index : 2 * size - 1 - index;
    else if (kind == mode::reflect_101 && size > 1) index = index < 0 ? -index : 2 * size - 2 - index;
    else index = index < 0 ? 0 : size - 1;
  }
  return index;
}

namespace {

// Sums term(entry, neighbour) over a table that is laid forwards (direction 1) or backwards (-1).
stencil sum_over(const table& laid, int direction, number (*term)(number, number)) {
  stencil result{laid.anchor_x, laid.width - 1 - laid.anchor_x, laid.anchor_y, laid.height - 1 - laid.anchor_y,
                 [=](const neighbourhood& in) {
                   number sum = 0;
                   auto entry = laid.values.begin();
                   for (int y = 0; y < laid.height; ++y)
                     for (int x = 0; x < laid.width; ++x)
                       sum += term(*entry++, in(direction * (x - laid.anchor_x), direction * (y - laid.anchor_y)));
                   return sum;
                 }};
  if (direction < 0) {
    std::swap(result.left, result.right);
    std::swap(result.up, result.down);
  }
  return result;
}

bool crosses_side(mode kind, const neighbourhood& in, const stencil& what) {
  const border& sides = in.sides;
  return (sides.left.kind == kind && in.x < what.left) ||
         (sides.right.kind == kind && in.x + what.right >= in.source.width) ||
         (sides.top.kind == kind && in.y < what.up) ||
         (sides.bottom.kind == kind && in.y + what.down >= in.source.height);
}

// A weight of 0 leaves its neighbour out, even if that is NaN.
number product(number weight, number value) { return weight == 0 ? 0 : weight * value; }

}  // namespace

number neighbourhood::of_channel(int c, int dx, int dy) const {
  const long column = x + dx, row = y + dy;
  const side& across = column < 0 ? sides.left : sides.right;
  const side& along = row < 0 ? sides.top : sides.bottom;
  if ((row < 0 || row >= source.height) && along.kind == mode::constant) return along.constant;
  if ((column < 0 || column >= source.width) && across.kind == mode::constant) return across.constant;
  const long pixel =
      walk_inside(row, source.height, along.kind) * source.width + walk_inside(column, source.width, across.kind);
  return source.values.at(static_cast<std::size_t>(pixel * source.channels + c));
}

stencil correlate(const table& weights) { return sum_over(weights, 1, product); }
stencil convolve(const table& weights) { return sum_over(weights, -1, product); }
stencil squared_distance(const table& pattern) {
  return sum_over(pattern, 1, [](number a, number b) { return (a - b) * (a - b); });
}

stencil sobel(const std::function<number(number, number)>& combine) {
  const stencil gx = correlate({3, 3, 1, 1, {-1, 0, 1, -2, 0, 2, -1, 0, 1}});
  const stencil gy = correlate({3, 3, 1, 1, {-1, -2, -1, 0, 0, 0, 1, 2, 1}});
  return {1, 1, 1, 1, [=](const neighbourhood& in) { return combine(gx.output(in), gy.output(in)); }};
}

table outer_product(const table& row, const table& column) {
  table dense{row.width, column.width, row.anchor_x, column.anchor_x, {}};
  for (const number down : column.values)
    for (const number across : row.values) dense.values.push_back(down * across);
  return dense;
}

table gaussian(number sigma, int radius) {
  numbers bell;
  for (int x = -radius; x <= radius; ++x) bell.push_back(std::exp(-x * x / (2 * sigma * sigma)));
  const number sum = std::accumulate(bell.begin(), bell.end(), number{0});
  for (number& value : bell) value /= sum;
  return {2 * radius + 1, 1, radius, 0, bell};
}

table ones(int width, int height, int anchor_x, int anchor_y) {
  return {width, height, anchor_x, anchor_y,
          numbers(static_cast<std::size_t>(width) * static_cast<std::size_t>(height), 1)};
}

stencil gather(const table& mask, const std::function<number(numbers&)>& of) {
  stencil result = correlate(mask);
  result.output = [=](const neighbourhood& in) {
    numbers values;
    auto entry = mask.values.begin();
    for (int y = 0; y < mask.height; ++y)
      for (int x = 0; x < mask.width; ++x)
        if (*entry++ != 0) values.push_back(in(x - mask.anchor_x, y - mask.anchor_y));
    return of(values);
  };
  return result;
}

stencil mean(const table& mask) {
  return gather(mask, [](const numbers& values) {
    return std::accumulate(values.begin(), values.end(), number{0}) / static_cast<number>(values.size());
  });
}

number ranked(numbers& values, number fraction) {
  values.erase(std::remove_if(values.begin(), values.end(), [](number value) { return std::isnan(value); }),
               values.end());
  if (values.empty()) return NAN;
  std::sort(values.begin(), values.end());
  return values[std::min(static_cast<std::size_t>(fraction * static_cast<number>(values.size())), values.size() - 1)];
}

image apply_full(const stencil& what, const image& source, const border& sides) {
  image result{0, 0, what.channels != 0 ? what.channels : source.channels, {}};
  for (long y = -what.down; y < source.height + what.up; y += what.stride, ++result.height) {
    result.width = 0;
    for (long x = -what.right; x < source.width + what.left; x += what.stride, ++result.width)
      for (int c = 0; c < result.channels; ++c) result.values.push_back(what.output({source, sides, x, y, c}));
  }
  return result;
}

image apply(const stencil& what, const image& source, const border& sides) {
  const auto crosses = [&](mode kind, long x, long y) { return crosses_side(kind, {source, sides, x, y, 0}, what); };
  image result{0, 0, what.channels != 0 ? what.channels : source.channels, {}};
  for (long y = sides.top.kind == mode::valid ? what.up : 0; y < source.height; y += what.stride) {
    long width = 0;
    for (long x = sides.left.kind == mode::valid ? what.left : 0; x < source.width; x += what.stride) {
      if (crosses(mode::valid, x, y)) continue;
      ++width;
      for (int c = 0; c < result.channels; ++c) {
        const neighbourhood in{source, sides, x, y, c};
        result.values.push_back(crosses(mode::fixed, x, y) ? in(0, 0) : what.output(in));
      }
    }
    result.width = std::max(result.width, width);
    if (width > 0) ++result.height;
  }
  return result;
}

image upside_down(const image& rows) {
  image flipped{rows.width, rows.height, rows.channels, {}};
  const long row = rows.width * rows.channels;
  for (long y = rows.height; y-- > 0;)
    flipped.values.insert(flipped.values.end(), rows.values.begin() + y * row, rows.values.begin() + (y + 1) * row);
  return flipped;
}

image random_image(long width, long height, int channels, number low, number high, number step, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_int_distribution<std::int64_t> steps(0, static_cast<std::int64_t>((high - low) / step));
  image result{width, height, channels, numbers(static_cast<std::size_t>(width * height * channels))};
  for (number& value : result.values) {
    const auto kind = random() % 8;
    value = kind < 2 ? (kind == 0 ? low : high) : low + step * static_cast<number>(steps(random));
  }
  return result;
}

number round_into(number value, number low, number high) {
  return std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, high);
}

std::string first_difference(const image& found, const image& expected, number tolerance) {
  std::ostringstream text;
  text.precision(20);
  if (found.values.size() != expected.values.size())
    text << found.values.size() << " values for " << expected.values.size();
  for (std::size_t i = 0; i < found.values.size() && text.tellp() == 0; ++i) {
    if (std::isnan(found.values[i]) && std::isnan(expected.values[i])) continue;
    if (found.values[i] == expected.values[i] || std::fabs(found.values[i] - expected.values[i]) <= tolerance) continue;
    const auto pixel = static_cast<long>(i) / found.channels;
    text << "(" << pixel % found.width << ", " << pixel / found.width << ") has " << found.values[i] << ", not "
         << expected.values[i];
  }
  return text.str();
}

}  // namespace reference
