// A plan keeps a copy of each kernel argument here, at an address that does not change.
#pragma once

#include <stencilkit/core/geometry.cuh>
#include <stencilkit/plan/small_vector.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

class argument_store {
 public:
  argument_store() {}  // NOLINT(modernize-use-equals-default): the bytes need no values yet
  argument_store(const argument_store&) = delete;
  argument_store& operator=(const argument_store&) = delete;
  ~argument_store() {
    for (const heap_object& each : on_heap_) each.destroy(each.object);
  }

  // A functor for the CPU may own memory, so it is copied and destroyed as C++ would.
  template <class T>
  T* keep(const T& value) {
    if constexpr (std::is_trivially_destructible_v<T> && alignof(T) <= alignment && sizeof(T) <= capacity) {
      if (used_ + sizeof(T) <= capacity) {
        const std::size_t start = std::exchange(used_, used_ + round_up(sizeof(T), alignment));
        return new (in_place_ + start) T(value);
      }
    }
    on_heap_.push_back({nullptr, [](void* object) { delete static_cast<T*>(object); }});
    return static_cast<T*>(on_heap_.end()[-1].object = static_cast<void*>(new T(value)));
  }

 private:
  static constexpr std::size_t capacity = 4096, alignment = 16;

  struct heap_object {
    void* object;
    void (*destroy)(void*);
  };

  alignas(alignment) char in_place_[capacity];
  std::size_t used_ = 0;
  small_vector<heap_object, 1> on_heap_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
