// Memory that is released at the end of its scope. <memory> would add 3% to the time that one `apply` takes to compile.
#pragma once

#include <stencilkit/core/config.cuh>
#include <utility>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class Release>
class owned_memory {
 public:
  owned_memory(void* data, Release release) : data_(static_cast<char*>(data)), release_(release) {}
  owned_memory(owned_memory&& other) noexcept : data_(std::exchange(other.data_, nullptr)), release_(other.release_) {}
  ~owned_memory() {
    if (data_ != nullptr) release_(data_);
  }

  [[nodiscard]] char* get() const { return data_; }

 private:
  char* data_;
  Release release_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
