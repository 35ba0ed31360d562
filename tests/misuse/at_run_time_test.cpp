// Runs the cases of at_run_time.cu.
#include "support/programs.hpp"

using namespace test;

namespace {

finished run_case(const std::string& name) {
  return run("../tests/at_run_time " + std::string(on_gpu ? "gpu_" : "host_") + name);
}

void expect_stop(const std::string& name, const std::string& cause) {
  const finished result = run_case(name);
  INFO(name << " printed: " << result.output);
  CHECK(result.status != 0);
  CHECK(result.output.find(cause) != std::string::npos);
}

}  // namespace

TEST_CASE("a read outside the reach stops a release build", "[program]") {
  for (const char* name : {"constant_offset", "run_time_offset", "moved"}) expect_stop(name, "reads outside its reach");
}

TEST_CASE("code for the other side is named as the cause", "[program]") {
  if (on_gpu) expect_stop("host_call", "it calls a __host__ function");
  else expect_stop("device_only", "is __device__ alone");
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("a call on the host does not start CUDA, so a forked child can", "[program]") {
  const finished result = run_case("after_fork");
  CHECK(result.output.empty());
  CHECK(result.status == 0);
}
#endif
