// These are plain references for strides, dilations and the borders that have a rule.
#pragma once

#include "support/fields.cuh"

namespace test {

// A fold's answer then shows the order of its taps, their offsets and its centre.
struct tap_hash {
  int width, height;

  [[nodiscard]] sk::extent<2> size() const { return {width, height}; }
  __host__ __device__ static int init(int centre) { return centre; }
  __host__ __device__ static int step(int sum, int value, sk::tap at) {
    return (3 * sum + value * (20 + at.dx - 2 * at.dy) + at.index) % 1009;
  }
  __host__ __device__ static int finish(int sum) { return sum; }

  [[nodiscard]] rule model(triple apart = {1, 1, 1}) const {
    const long left = width / 2, up = height / 2, right = width - 1 - left, down = height - 1 - up;
    return {{left * apart[0], right * apart[0], up * apart[1], down * apart[1], 0, 0}, [=](const surroundings& in) {
              long sum = std::lround(in(0)), index = 0;
              for (long dy = -up; dy <= down; ++dy)
                for (long dx = -left; dx <= right; ++dx)
                  sum = (3 * sum + std::lround(in(dx * apart[0], dy * apart[1])) * (20 + dx - 2 * dy) + index++) % 1009;
              return static_cast<number>(sum);
            }};
  }
};

// This window's answer shows its place and its channel.
struct marked_window {
  using reach = sk::reach<sk::range<-2, 1>, sk::range<-1, 0>>;

  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-2, 0) + 2 * in(1, -1) + place_of(in) + 5 * in.channel();
  }

  static rule model(triple apart = {1, 1, 1}) {
    return {{2 * apart[0], apart[0], apart[1], 0, 0, 0}, [=](const surroundings& in) {
              return in(-2 * apart[0]) + 2 * in(apart[0], -apart[1]) + in.place() + 5 * in.channel;
            }};
  }
};

// The same taps, so far apart.
inline rule spread_out(const numbers& row, const numbers& column, const numbers& depth, triple apart) {
  const long counts[] = {row.end() - row.begin(), column.end() - column.begin(), depth.end() - depth.begin()};
  rule all{{}, [=](const surroundings& in) {
             number sum = 0;
             for (long i = 0; i < counts[0] * counts[1] * counts[2]; ++i) {
               const long x = i % counts[0], y = i / counts[0] % counts[1], z = i / counts[0] / counts[1];
               if (const number weight = row.begin()[x] * column.begin()[y] * depth.begin()[z]; weight != 0)
                 sum += weight * in((x - counts[0] / 2) * apart[0], (y - counts[1] / 2) * apart[1],
                                    (z - counts[2] / 2) * apart[2]);
             }
             return sum;
           }};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    all.reach[2 * axis] = counts[axis] / 2 * apart[axis];
    all.reach[2 * axis + 1] = (counts[axis] - 1) / 2 * apart[axis];
  }
  return all;
}

inline volume every_nth(const volume& all, triple step) {
  triple size{};
  for (std::size_t axis = 0; axis < 3; ++axis) size[axis] = (all.size[axis] + step[axis] - 1) / step[axis];
  volume kept{size, {size[0], size[1] * size[2], all.rows.channels, {}}};
  for (long i = 0; i < size[0] * size[1] * size[2]; ++i) {
    const long x = i % size[0] * step[0], y = i / size[0] % size[1] * step[1], z = i / size[0] / size[1] * step[2];
    const auto first = all.rows.values.begin() + ((z * all.size[1] + y) * all.size[0] + x) * all.rows.channels;
    kept.rows.values.insert(kept.rows.values.end(), first, first + all.rows.channels);
  }
  return kept;
}

inline triple any_spacing(reference::dice& dice, long most, bool along_z = false) {
  return {dice.between(1, most), dice.between(1, most), along_z ? dice.between(1, 3) : 1};
}

inline sk::spacing spacing_from(triple each) {
  return {static_cast<int>(each[0]), static_cast<int>(each[1]), static_cast<int>(each[2])};
}

}  // namespace test
