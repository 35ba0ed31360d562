// The two exceptions that the library throws.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>
#include <stencilkit/core/config.cuh>
#include <string>
#include <type_traits>

STENCILKIT_BEGIN_NAMESPACE

/// Misuse, found before anything was enqueued.
class invalid_argument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A CUDA call failed.
class cuda_error : public std::runtime_error {
 public:
  cuda_error(cudaError_t code, const std::string& action)
      : std::runtime_error(action + ": " + cudaGetErrorString(code)), code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// Throws cuda_error unless `status` is cudaSuccess.
inline void check(cudaError_t status, const char* action = "a CUDA call failed") {
  if (status != cudaSuccess) throw cuda_error(status, action);
}

namespace detail {

// `own_call().check(cudaSomething(), ...)` is `check` for the library's calls. C++ makes this object before the call,
// so it can tell whether the thread's last error was the caller's, and it clears one that it throws itself.
class own_call {
 public:
  void check(cudaError_t status, const char* action) const {
    if (status != cudaSuccess && earlier_ == cudaSuccess) static_cast<void>(cudaGetLastError());
    stencilkit::check(status, action);
  }

 private:
  cudaError_t earlier_ = cudaPeekAtLastError();
};

// Every call compiles a score of messages. Inlined, they would take as long to compile as its kernels.
[[gnu::cold, gnu::noinline]] inline void append(std::string& to, const char* words) { to += words; }
[[gnu::cold, gnu::noinline]] inline void append(std::string& to, const std::string& words) { to += words; }
template <class Number, std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>, int> = 0>
[[gnu::cold, gnu::noinline]] void append(std::string& to, Number number) {
  char digits[32];
  if constexpr (std::is_floating_point_v<Number>)
    std::snprintf(digits, sizeof digits, "%.15g", static_cast<double>(number));
  else if constexpr (std::is_unsigned_v<Number>)
    std::snprintf(digits, sizeof digits, "%llu", static_cast<unsigned long long>(number));
  else std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(number));
  to += digits;
}

// An error calls an argument "src", or "src[1]" among several. The text is made only if there is an error.
struct argument_name {
  const char* name;
  int index;

  argument_name(const char* own, int among_several = -1) : name(own), index(among_several) {}
};

[[gnu::cold, gnu::noinline]] inline void append(std::string& to, argument_name argument) {
  to += argument.name;
  if (argument.index < 0) return;
  to += '[';
  append(to, argument.index);
  to += ']';
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string text(const Parts&... parts) {
  std::string all;
  (detail::append(all, parts), ...);
  return all;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_refusal(const std::string& message) {
  throw invalid_argument(message);
}

// Out of line, so that a check costs its caller one branch.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  std::string message;
  (detail::append(message, parts), ...);
  throw_refusal(message);
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
