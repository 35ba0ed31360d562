// This vector keeps its first few items in itself, so that a plan of one pass allocates nothing.
#pragma once

#include <cstring>
#include <new>
#include <stencilkit/core/config.cuh>
#include <type_traits>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class T, std::size_t InPlace>
class small_vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  small_vector() {}  // NOLINT(modernize-use-equals-default): the items need no values yet
  small_vector(const small_vector&) = delete;
  small_vector& operator=(const small_vector&) = delete;
  ~small_vector() { release(); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* begin() const { return items_; }
  [[nodiscard]] T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) const { return items_[index]; }

  void push_back(const T& item) {
    if (size_ == capacity_) grow();
    new (static_cast<void*>(items_ + size_++)) T(item);
  }
  void truncate(std::size_t size) { size_ = size; }

 private:
  [[gnu::cold, gnu::noinline]] void grow() {
    void* const larger = ::operator new(2 * capacity_ * sizeof(T));
    std::memcpy(larger, static_cast<const void*>(items_), size_ * sizeof(T));
    release();
    items_ = static_cast<T*>(larger);
    capacity_ *= 2;
  }
  void release() {
    if (capacity_ > InPlace) ::operator delete(static_cast<void*>(items_));
  }

  alignas(T) char in_place_[InPlace * sizeof(T)];
  T* items_ = reinterpret_cast<T*>(in_place_);
  std::size_t size_ = 0, capacity_ = InPlace;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
