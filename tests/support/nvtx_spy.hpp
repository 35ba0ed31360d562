// Listens to NVTX as a profiler would.
#pragma once

#include <functional>
#include <string>

namespace test {

// The ranges that `work` opens and closes on this thread, as "outer(inner())".
std::string nvtx_ranges_of(const std::function<void()>& work);

}  // namespace test
