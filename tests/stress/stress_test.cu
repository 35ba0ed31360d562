// Seeded random calls of every kind, from eight threads at once.
#include <malloc.h>

#include <iostream>
#include <mutex>

#include "stress/trial.cuh"
#include "support/streams.cuh"

using namespace test;

namespace {

std::size_t threads() {
  const char* given = std::getenv("STENCILKIT_STRESS_THREADS");
  return given != nullptr ? std::stoul(given) : (on_gpu ? 8 : 1);
}

class campaign {
 public:
  campaign() {
    for (const auto& family :
         {window_jobs(), fold_jobs(), algorithm_jobs(), layout_jobs(), graph_jobs(), wide_jobs(), match_jobs()})
      for (const job& each : family)
        for (std::size_t variant = 0; variant < each.variants; ++variant) entries_.push_back({each, variant});
  }

  // Each thread takes the next seed, on a stream of its own, until done().
  template <class Done>
  void run_until(const Done& done) {
    std::vector<std::thread> workers(threads());
    for (std::thread& each : workers)
      each = std::thread([&] {
        const auto own = on_gpu ? std::make_unique<stream>() : nullptr;
        storage::stream = own ? own->handle : nullptr;
        while (!failed_ && !done()) run_one(next_seed_++);
      });
    for (std::thread& each : workers) each.join();
  }

  [[nodiscard]] long compared() const { return compared_; }
  [[nodiscard]] std::string failures() const { return failures_; }

  [[nodiscard]] std::string never_ran() const {
    std::string names;
    for (const entry& each : entries_)
      if (!each.ran) names += std::string(each.what.name) + ", variant " + std::to_string(each.variant) + "; ";
    return names;
  }

 private:
  struct entry {
    job what;
    std::size_t variant;
    bool ran = false;
  };

  // A random case may be one that its variant or its border rightly refuses. It does not count.
  static bool is_fair(const std::string& refusal) {
    return refusal.find("cannot serve") != std::string::npos || refusal.rfind("border::valid leaves no output", 0) == 0;
  }

  void run_one(unsigned seed) {
    entry& chosen = entries_[seed % entries_.size()];
    trial each{reference::dice(seed), storage::stream, chosen.variant};
    std::string fault;
    try {
      fault = chosen.what.run(each);
    } catch (const std::exception& error) {
      fault = error.what();
      if (is_fair(fault)) return;
    }
    const std::scoped_lock only(lock_);
    chosen.ran = true;
    ++compared_;
    if (fault.empty()) return;
    failed_ = true;
    failures_ += "seed " + std::to_string(seed) + ", " + chosen.what.name + ", variant " +
                 std::to_string(chosen.variant) + ", " + reference::text_of(each.size, each.sides) + ": " + fault +
                 "\n";
  }

  std::vector<entry> entries_;
  std::atomic<unsigned> next_seed_{0};
  std::atomic<long> compared_{0};
  std::atomic<bool> failed_{false};
  std::mutex lock_;
  std::string failures_;
};

}  // namespace

TEST_CASE("random shapes, layouts, types, borders and variants give the reference's results", "[stress]") {
  require_gpu();
  const auto wanted = static_cast<long>((on_gpu ? 100000 : 600) * stress_share());
  campaign all;
  all.run_until([&] { return all.compared() >= wanted; });
  CHECK(all.failures() == "");
  CHECK(all.never_ran() == "");
}

#if STENCILKIT_TEST_ON_GPU
namespace {

struct memory_in_use {
  long host, device;

  static memory_in_use now() {
    sk::check(cudaDeviceSynchronize());  // which also empties the default pool
    sk::release_scratch();
    std::size_t free = 0, total = 0;
    sk::check(cudaMemGetInfo(&free, &total));
    const auto heap = mallinfo2();
    return {static_cast<long>(heap.uordblks + heap.hblkhd), static_cast<long>(total - free)};
  }
};

}  // namespace

TEST_CASE("a minute of mixed calls on eight streams leaves memory as it was", "[stress][timing]") {
  require_gpu();
  campaign all;
  const auto run_for = [&](double seconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds * stress_share());
    all.run_until([&] { return std::chrono::steady_clock::now() > end; });
    return memory_in_use::now();
  };
  const memory_in_use loaded = run_for(5), after = run_for(60);
  std::uint64_t scratch = 1;
  sk::check(cudaMemPoolGetAttribute(sk::detail::scratch_pool(), cudaMemPoolAttrUsedMemCurrent, &scratch));
  std::cout << all.compared() << " calls; the host's heap grew by " << after.host - loaded.host
            << " bytes, and device memory by " << after.device - loaded.device << '\n';

  CHECK(all.failures() == "");
  CHECK(all.never_ran() == "");
  CHECK(scratch == 0);
  CHECK(after.device <= loaded.device);
  CHECK(after.host - loaded.host < 1 << 20);  // the driver keeps some of its own
}
#endif
