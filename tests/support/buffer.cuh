// Typed images for tests, filled from and read back as the reference's numbers.
#pragma once

#include <cstring>
#include <limits>

#include "support/gpu.cuh"
#include "support/reference.hpp"
#include "support/storage.hpp"

namespace test {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using reference::image;
using reference::number;
using reference::numbers;
using sk::detail::channels_of;
using sk::detail::scalar_of;

template <class Scalar>
Scalar to_scalar(number value) {
  if constexpr (std::is_same_v<Scalar, __half>) return __double2half(static_cast<double>(value));
  else if constexpr (std::is_same_v<Scalar, __nv_bfloat16>) return __double2bfloat16(static_cast<double>(value));
  else if constexpr (std::is_floating_point_v<Scalar> || std::is_same_v<Scalar, bool>)
    return static_cast<Scalar>(value);
  else
    return static_cast<Scalar>(reference::round_into(value, static_cast<number>(std::numeric_limits<Scalar>::min()),
                                                     static_cast<number>(std::numeric_limits<Scalar>::max())));
}

template <class Scalar>
number to_number(Scalar value) {
  if constexpr (std::is_arithmetic_v<Scalar>) return static_cast<number>(value);
  else return static_cast<float>(value);
}

// What `values` become once they are stored in pixels of type T.
template <class T>
image stored_as(image values) {
  for (number& value : values.values) value = to_number(to_scalar<scalar_of<T>>(value));
  return values;
}

inline image row_of(const numbers& values) { return {static_cast<long>(values.size()), 1, 1, values}; }
inline image flat(long width, long height, number value) {
  return {width, height, 1, numbers(static_cast<std::size_t>(width * height), value)};
}

// Where rows lie. Both numbers count the pixel type's alignment.
struct layout {
  std::size_t offset = 0;
  int padding = aligned;
  bool flipped = false;  // the pitch is negative

  static constexpr int aligned = -1;  // a pitch that suits wide accesses and textures
};

template <class T>
class buffer {
  using scalar = scalar_of<T>;

 public:
  buffer(long width, long height, layout where = {}) : buffer(width, height, where, nullptr) {}
  explicit buffer(const image& values, layout where = {})
      : buffer(values.width, values.height, where, pack(values, where.flipped).data()) {}

  [[nodiscard]] sk::view<T, 2> view() const {
    const sk::view<T, 2> stored(static_cast<T*>(storage_.data()), {width_, height_}, pitch_);
    return flipped_ && !stored.empty() ? sk::view(&stored(0, height_ - 1), {width_, height_}, -stored.pitch()) : stored;
  }
  [[nodiscard]] sk::view<T, 1> row() const { return {static_cast<T*>(storage_.data()), width_}; }

  // For an output that is read too.
  void write(const image& values) const { storage_.write(pack(values, flipped_).data()); }

  [[nodiscard]] image read() const {
    const std::vector<char> bytes = storage_.rows();
    const auto* scalars = reinterpret_cast<const scalar*>(bytes.data());
    image values{width_, height_, channels_of<T>, numbers(bytes.size() / sizeof(scalar))};
    for (number& value : values.values) value = to_number(*scalars++);
    return flipped_ ? reference::upside_down(values) : values;
  }

  [[nodiscard]] bool guards_intact() const { return storage_.guards_intact(); }

  // It is empty if this output holds `expected`, and nothing round it was touched. Any thread may call it.
  [[nodiscard]] std::string differs_from(const image& expected, number tolerance = 0) const {
    if (!guards_intact()) return "a guard byte was touched";
    return reference::first_difference(read(), stored_as<T>(expected), tolerance);
  }

  // The values of an output, once nothing round them is seen to be touched.
  [[nodiscard]] image result() const {
    CHECK(guards_intact());
    return read();
  }

 private:
  buffer(long width, long height, layout where, const void* rows)
      : width_(width),
        height_(height),
        flipped_(where.flipped),
        pitch_(where.padding == layout::aligned ? (width * sizeof(T) / 64 + 1) * 64
                                                : width * sizeof(T) + where.padding * alignof(T)),
        storage_(on_gpu, width * sizeof(T), height, where.offset * alignof(T), pitch_, rows) {}

  // A std::vector of bools has no data().
  using stored_scalar = sk::detail::read_as<scalar>;

  static std::vector<stored_scalar> pack(const image& values, bool flipped) {
    std::vector<stored_scalar> scalars;
    scalars.reserve(values.values.size());
    for (const number value : (flipped ? reference::upside_down(values) : values).values)
      scalars.push_back(to_scalar<scalar>(value));
    return scalars;
  }

  long width_, height_;
  bool flipped_;
  std::size_t pitch_;
  storage storage_;
};

}  // namespace test
