// A key is an unsigned integer that sorts as its scalar does, so one selection serves every type.
#pragma once

#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Scalar>
class ordered_keys {
  static constexpr int bytes = sizeof(Scalar);

 public:
  static constexpr int bits = 8 * bytes;
  // `stored` has the scalar's width, and `key` fills a register.
  using key = std::conditional_t<bytes <= 4, std::uint32_t, std::conditional_t<bytes == 8, std::uint64_t, uint128>>;
  using stored = std::conditional_t<bytes == 1, std::uint8_t, std::conditional_t<bytes == 2, std::uint16_t, key>>;
  static constexpr key last = static_cast<stored>(~key{0});

  // Every NaN gets the last key, which no other float has.
  static STENCILKIT_INLINE key key_of(Scalar value) {
    stored raw = 0;
    memcpy(&raw, &value, bytes);
    if constexpr (is_integer<Scalar>) return raw ^ bias;
    else return std::isnan(widen(value)) ? last : raw ^ ((raw & top) != 0 ? last : top);
  }

  static STENCILKIT_INLINE widened<Scalar> value_of(key found) {
    const auto raw = static_cast<stored>(found ^ (is_integer<Scalar> ? bias : ((found & top) != 0 ? top : last)));
    Scalar value{};
    memcpy(static_cast<void*>(&value), &raw, bytes);
    return widen(value);
  }

 private:
  static constexpr key top = key{1} << (bits - 1);
  static constexpr key bias = std::is_unsigned_v<Scalar> || std::is_same_v<Scalar, uint128> ? 0 : top;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
