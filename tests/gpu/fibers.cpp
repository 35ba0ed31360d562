#include "gpu/fibers.hpp"

#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

namespace test::fibers {
namespace {

constexpr std::size_t stack_bytes = std::size_t{256} << 10;

enum class state : unsigned char { ready, waits_for_warp, waits_for_block, done };

struct pending_copy {
  void* to;
  const void* from;
  std::size_t bytes;
};

struct fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  state now = state::done;
  std::vector<pending_copy> copies;
  const void* slot = nullptr;
};

schedule order;
std::set<std::string>* met = nullptr;
std::map<std::pair<const char*, int>, bool> is_deleted;

std::vector<std::unique_ptr<fiber>> pool;
ucontext_t scheduler;
int running = 0;
const std::function<void(int)>* body = nullptr;  // null outside a block of fibers, where copies arrive at once

void thread_main() {
  (*body)(running);
  pool[running]->now = state::done;
}

bool counts(site at) {
  if (at.file == nullptr) return true;
  const auto [known, is_new] = is_deleted.try_emplace({at.file, at.line});
  if (is_new) known->second = *met->insert(name_of(at)).first == order.deleted;
  return !known->second;
}

void wait_for(state others) {
  pool[running]->now = others;
  swapcontext(&pool[running]->context, &scheduler);
}

// This returns whether any of the threads was waiting.
bool release(int first, int end, state waiting) {
  bool any = false;
  for (int thread = first; thread < end; ++thread)
    if (pool[thread]->now == waiting) {
      pool[thread]->now = state::ready;
      any = true;
    }
  return any;
}

int in_order(int i, int count) { return order.descending ? count - 1 - i : i; }

void run_warp(int first, int lanes) {
  do {
    for (int i = 0; i < lanes; ++i) {
      running = first + in_order(i, lanes);
      if (pool[running]->now == state::ready) swapcontext(&scheduler, &pool[running]->context);
    }
  } while (release(first, first + lanes, state::waits_for_warp));
}

}  // namespace

std::string name_of(site at) {
  const std::string path = at.file, root = "stencilkit/";
  return path.substr(path.rfind(root) + root.size()) + ":" + std::to_string(at.line);
}

void use(const schedule& new_order, std::set<std::string>& sites) {
  order = new_order;
  met = &sites;
  is_deleted.clear();
}

void run_block(int threads, const std::function<void(int)>& thread_body) {
  body = &thread_body;
  while (static_cast<int>(pool.size()) < threads) pool.push_back(std::make_unique<fiber>());
  for (int thread = 0; thread < threads; ++thread) {
    fiber& each = *pool[thread];
    if (getcontext(&each.context) != 0) throw std::runtime_error("cannot make a fiber");
    each.context.uc_stack = {each.stack.get(), 0, stack_bytes};
    each.context.uc_link = &scheduler;
    makecontext(&each.context, thread_main, 0);
    each.now = state::ready;
    each.copies.clear();
  }

  const int warps = (threads + warp - 1) / warp;
  do {
    for (int i = 0; i < warps; ++i) {
      const int first = in_order(i, warps) * warp;
      run_warp(first, std::min(warp, threads - first));
    }
  } while (release(0, threads, state::waits_for_block));
  body = nullptr;
}

void sync_block(site at) {
  if (counts(at)) wait_for(state::waits_for_block);
}

void sync_warp(site at) {
  if (counts(at)) wait_for(state::waits_for_warp);
}

void start_copy(void* to, const void* from, std::size_t bytes) {
  if (body != nullptr && order.late_copies) pool[running]->copies.push_back({to, from, bytes});
  else std::memcpy(to, from, bytes);
}

void finish_copies(site at) {
  if (body == nullptr || !counts(at)) return;
  for (const pending_copy& each : pool[running]->copies) std::memcpy(each.to, each.from, each.bytes);
  pool[running]->copies.clear();
}

const void*& slot_of(int thread) { return pool[thread]->slot; }

}  // namespace test::fibers
