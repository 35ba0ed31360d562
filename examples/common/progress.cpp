#include "common/progress.hpp"

#include <unistd.h>

using namespace std::chrono_literals;

progress::progress(const char* activity, std::FILE* out, std::chrono::milliseconds delay)
    : printer_(std::async(std::launch::async, [this, activity, out, delay, finished = finished_.get_future()] {
        const auto start = std::chrono::steady_clock::now();
        if (finished.wait_for(delay) == std::future_status::ready) return;

        const bool is_terminal = isatty(fileno(out)) != 0;
        const char* const clear_line = is_terminal ? "\r\x1B[K" : "";
        do {
          const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
          const double share = share_;
          const char* const end = is_terminal ? "" : "\n";
          if (share < 0) std::fprintf(out, "%s%s: %.0f s%s", clear_line, activity, elapsed.count(), end);
          else std::fprintf(out, "%s%s: %.0f%%, %.0f s%s", clear_line, activity, 100 * share, elapsed.count(), end);
          std::fflush(out);
        } while (finished.wait_for(is_terminal ? 250ms : 5000ms) != std::future_status::ready);
        std::fputs(clear_line, out);
      })) {}
