// What the programs do to the files that they are told to write.
#include <fcntl.h>
#include <sys/stat.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <future>

#include "picture/output.hpp"
#include "support/files.hpp"
#include "support/programs.hpp"

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

namespace {

// Each of the three ways to name an output writes a PGM of one pixel to out.pgm.
struct output_run {
  test::scratch_folder folder;
  std::string in = folder / "in.pgm", out = folder / "out.pgm";
  int way = GENERATE(0, 1, 2);

  output_run() { folder.write("in.pgm", "P5 1 1 255 a"); }

  [[nodiscard]] test::finished run() const {
    if (way == 0) return test::run("filter box " + in + " " + out);
    return test::run("match " + in + " " + in + (way == 1 ? " --map " : " --mark ") + out);
  }

  void expect_refusal(const std::string& cause) const {
    const auto before = folder.count();
    const auto [status, output] = run();
    CHECK(status == 1);
    CHECK_THAT(output, ContainsSubstring("cannot write " + out + ": " + cause + "\n"));
    CHECK(folder.count() == before);
  }
};

constexpr const char* header = "P5\n1 1\n";

}  // namespace

TEST_CASE("an output that is read-only, a folder or a loop of links is refused") {
  const output_run program;
  program.folder.write("out.pgm", "old");
  fs::permissions(program.out, fs::perms::owner_read);
  program.expect_refusal("the file is read-only");
  fs::rename(program.out, program.folder / "kept");
  fs::create_symlink("kept", program.out);
  program.expect_refusal("the file is read-only");
  CHECK(program.folder.read("kept") == "old");

  fs::remove(program.out);
  fs::create_directory(program.out);
  program.expect_refusal("it is a folder");
  fs::remove(program.out);
  fs::create_symlink("out.pgm", program.out);
  program.expect_refusal("Too many levels of symbolic links");
}

TEST_CASE("an output that is a FIFO is written to") {
  const output_run program;
  REQUIRE(mkfifo(program.out.c_str(), 0600) == 0);
  const int reader = open(program.out.c_str(), O_RDONLY | O_NONBLOCK);
  CHECK(program.run().status == 0);
  std::string bytes(64, '\0');
  CHECK(read(reader, bytes.data(), bytes.size()) > 0);
  close(reader);
  CHECK_THAT(bytes, StartsWith(header));
  CHECK(fs::is_fifo(program.out));
}

TEST_CASE("an output that is a link is written through, whether or not its file exists") {
  const output_run program;
  const std::string longest_name(255, 'x');
  fs::create_symlink(longest_name, program.out);
  CHECK(program.run().status == 0);
  CHECK_THAT(program.folder.read(longest_name), StartsWith(header));

  program.folder.write(longest_name, "old");
  constexpr auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::others_read;
  fs::permissions(program.out, mode);
  CHECK(program.run().status == 0);
  CHECK_THAT(program.folder.read(longest_name), StartsWith(header));
  CHECK(fs::status(program.out).permissions() == mode);
  CHECK(fs::is_symlink(program.out));
  CHECK(program.folder.count() == 3);
}

TEST_CASE("a program that cannot print its report writes no file") {
  output_run program;
  program.out += " >/dev/full";
  CHECK(program.run().status == 1);
  CHECK(program.folder.count() == 1);
}

TEST_CASE("match writes both outputs or neither") {
  const test::scratch_folder folder;
  folder.write("in.pgm", "P5 1 1 255 a");
  const std::string command = "match " + folder / "in.pgm" + " " + folder / "in.pgm" + " --map " + folder / "m.png" +
                              " --mark " + folder / "mark.png";
  fs::create_directory(folder / "mark.png");
  CHECK(test::run(command).status == 1);
  CHECK(folder.count() == 2);

  fs::remove(folder / "mark.png");
  fs::create_symlink("m.png", folder / "mark.png");
  CHECK_THAT(test::run(command).output, ContainsSubstring("which would overwrite the --map"));

  fs::remove(folder / "mark.png");
  folder.write("m.png", "old");
  CHECK(test::run(command).status == 0);
  CHECK_THAT(folder.read("m.png"), StartsWith("\x89PNG"));
  CHECK(folder.count() == 3);
}

TEST_CASE("a failure late in a write leaves every file as it was") {
  const test::scratch_folder folder;
  folder.write("old", "kept");
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  // The FIFO gets more than it holds, so the writer waits for this reader with the other files ready.
  const bool reader_leaves = GENERATE(true, false);
  const auto reader = std::async(std::launch::async, [&] {
    std::ifstream fifo(folder / "fifo");
    fifo.get();
    if (reader_leaves) return;
    fs::create_directory(folder / "last");
    fifo.ignore(1 << 22);
  });
  CHECK_THROWS_WITH(write_files({{folder / "old", "a"},
                                 {folder / "new", "b"},
                                 {folder / "fifo", std::string(1 << 22, 'c')},
                                 {folder / "last", "d"}}),
                    "cannot write " + folder / (reader_leaves ? "fifo: Broken pipe" : "last: Is a directory"));
  reader.wait();
  CHECK(folder.read("old") == "kept");
  CHECK(folder.count() == (reader_leaves ? 2 : 3));
}
