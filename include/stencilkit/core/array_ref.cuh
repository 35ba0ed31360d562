// This refers to a std::array of any length, so that the function that takes it need not be a template.
#pragma once

#include <array>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T>
class array_ref {
 public:
  array_ref() = default;
  template <std::size_t Count>
  array_ref(const std::array<T, Count>& all) : first_(all.data()), count_(Count) {}
  array_ref(const T* first, std::ptrdiff_t count) : first_(first), count_(static_cast<std::size_t>(count)) {}

  [[nodiscard]] int size() const { return static_cast<int>(count_); }
  const T& operator[](std::ptrdiff_t index) const { return first_[index]; }
  [[nodiscard]] const T* begin() const { return first_; }
  [[nodiscard]] const T* end() const { return first_ + count_; }

 private:
  const T* first_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
