// On the host, nvcc gives a __device__ function a body that calls exit(1) and says nothing. This names the cause.
#pragma once

#include <cstdio>
#include <stencilkit/core/config.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// A thread has one while it runs a user's code on the CPU.
class exit_note {
 public:
  exit_note() { ++of_thread().calls; }
  ~exit_note() { --of_thread().calls; }
  exit_note(const exit_note&) = delete;
  exit_note& operator=(const exit_note&) = delete;

 private:
  // exit() destroys the thread's own objects, but not those on its stack.
  struct state {
    int calls = 0;

    ~state() {
      if (calls > 0)
        std::fputs(
            "stencilkit: a functor ended the process on sk::host, as one does that is __device__ alone; make it "
            "__host__ __device__\n",
            stderr);
    }
  };

  static state& of_thread() {
    static thread_local state mine;
    return mine;
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
