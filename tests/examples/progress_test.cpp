// The programs show the progress of long work, and nothing for short work.
#include "common/progress.hpp"

#include <sys/stat.h>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "support/files.hpp"
#include "support/programs.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

TEST_CASE("progress prints the share of work that outlasts its delay") {
  const test::scratch_folder folder;
  std::FILE* const log = std::fopen((folder / "log").c_str(), "w");
  REQUIRE(log != nullptr);
  progress("short", log, 1h).set(0.5);
  {
    progress shown("filtering", log, 200ms);
    shown.set(0.404);
    for (int waits = 0; waits < 1000 && folder.read("log").empty(); ++waits) std::this_thread::sleep_for(10ms);
  }
  std::fclose(log);
  CHECK_THAT(folder.read("log"), Catch::Matchers::Matches("filtering: 40%, [0-9]+ s\n"));
}

TEST_CASE("filter says that it is still reading", "[program]") {
  const test::scratch_folder folder;
  REQUIRE(mkfifo((folder / "slow").c_str(), 0600) == 0);
  std::thread writer([&] {
    std::ofstream slow(folder / "slow");  // it opens once filter does
    std::this_thread::sleep_for(2500ms);
    slow << "P2 1 1 255 7";
  });
  const test::finished result = test::run("filter sobel " + folder / "slow");
  writer.join();
  CHECK(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring("reading: ") && !ContainsSubstring("filtering: "));
}
