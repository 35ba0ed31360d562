// Shows that long work is going on. Work that ends soon shows nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>

// While this lives, it prints lines such as "filtering: 40%, 3 s". On a terminal it rewrites one line, and erases that
// at the end.
class progress {
 public:
  explicit progress(const char* activity, std::FILE* out = stderr,
                    std::chrono::milliseconds delay = std::chrono::milliseconds(1500));
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress() { finished_.set_value(); }

  // Until the first call, a line has only the time.
  void set(double share) { share_ = share; }

 private:
  std::atomic<double> share_{-1};
  std::promise<void> finished_;
  std::future<void> printer_;  // its destructor waits for the thread
};

// Work that knows how far it has come takes a function, and calls that with its share from 0 to 1.
template <class Work>
auto with_progress(const char* activity, const Work& work) {
  progress shown(activity);  // NOLINT(misc-const-correctness): only some work sets it
  if constexpr (std::is_invocable_v<Work>) return work();
  else return work([&](double share) { shown.set(share); });
}
