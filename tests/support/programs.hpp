// Runs an example as a user does: on the GPU in one test program, and on the CPU in the other.
#pragma once

#include <sys/wait.h>

#include <cstdio>

#include "support/require_gpu.hpp"

namespace test {

struct finished {
  int status;
  std::string output;  // standard output and error
};

inline finished run(const std::string& command) {
  require_gpu();
  const std::string devices = on_gpu ? "" : "CUDA_VISIBLE_DEVICES= ";
  // NOLINTNEXTLINE(bugprone-command-processor): a shell is how users run them
  FILE* pipe = popen((devices + "'" STENCILKIT_EXAMPLES_DIR "'/" + command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) return {-1, "cannot start a shell"};
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

}  // namespace test
