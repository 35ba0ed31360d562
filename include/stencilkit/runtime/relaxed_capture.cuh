// While any stream is captured in global mode, CUDA refuses some calls in every thread, and ends the capture.
#pragma once

#include <stencilkit/core/error.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// While it lives, this thread may make those calls.
class relaxed_capture {
 public:
  relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
