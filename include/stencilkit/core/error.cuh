// The two exceptions that the library throws.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace stencilkit {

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

inline std::string text(const char* words) { return words; }
inline std::string text(const std::string& words) { return words; }
inline std::string text(double number) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.15g", number);
  return digits;
}
template <class Number>
auto text(Number number) -> decltype(std::to_string(number)) {
  return std::to_string(number);
}

// Out of line, so that a check costs its caller one branch.
template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  std::string message;
  (message.append(text(parts)), ...);
  throw invalid_argument(message);
}

}  // namespace detail
}  // namespace stencilkit
