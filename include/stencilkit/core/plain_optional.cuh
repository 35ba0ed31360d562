// An optional value of a trivially copyable type. Each std::optional in a header adds 20 ms to every user's build.
#pragma once

#include <optional>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
class plain_optional {
 public:
  constexpr plain_optional(std::nullopt_t /*none*/ = std::nullopt) : none_() {}
  constexpr plain_optional(const T& value) : value_(value), has_value_(true) {}

  [[nodiscard]] constexpr bool has_value() const { return has_value_; }
  constexpr explicit operator bool() const { return has_value_; }
  constexpr const T& operator*() const { return value_; }
  constexpr const T* operator->() const { return &value_; }
  [[nodiscard]] constexpr T value_or(const T& other) const { return has_value_ ? value_ : other; }
  constexpr bool operator==(const T& other) const { return has_value_ && value_ == other; }

 private:
  union {
    char none_;
    T value_;
  };
  bool has_value_ = false;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
