// Outside data, and a folder for a test's own files.
#pragma once

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace test {

inline std::string data_file(const std::string& name) {
  const char* folder = std::getenv("STENCILKIT_TEST_DATA");
  if (folder == nullptr) SKIP("STENCILKIT_TEST_DATA names no folder of pictures");
  return std::string(folder) + "/" + name;
}

struct scratch_folder {
  std::filesystem::path path = std::filesystem::temp_directory_path() / ("stencilkit-test-" + std::to_string(getpid()));

  scratch_folder() { std::filesystem::create_directory(path); }
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  std::string operator/(const std::string& name) const { return path / name; }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ifstream file(path / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  [[nodiscard]] std::ptrdiff_t count() const { return std::distance(std::filesystem::directory_iterator(path), {}); }
};

}  // namespace test
