// This runs a block's threads as fibers, which switch only where a thread has to wait for others.
//
// A warp runs as far ahead as its barriers allow, and so does a thread within it. So a missing barrier always shows in
// one of the two orders, where a GPU would show it once in a while.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>

namespace test::fibers {

inline constexpr int warp = 32;

// A line of a header at which a kernel waits.
struct site {
  const char* file;
  int line;
};

// "engines/tile/tile_kernel.cuh:93"
std::string name_of(site at);

struct schedule {
  bool descending = false;   // the last thread runs first
  bool late_copies = false;  // an asynchronous copy arrives when it is waited for, and else at once
  std::string deleted;       // the name of a site that does nothing
};

// These hold for all launches until the next call, and `sites` collects the names of those that the launches meet.
void use(const schedule& order, std::set<std::string>& sites);

void run_block(int threads, const std::function<void(int)>& thread_body);

// The rest is for the threads. A site without a file belongs to the test block, and is never deleted.
void sync_block(site at = {});
void sync_warp(site at = {});
void start_copy(void* to, const void* from, std::size_t bytes);
void finish_copies(site at);

// Each thread of a block has a slot, in which it shows a value to the others.
const void*& slot_of(int thread);

}  // namespace test::fibers
