// Writes a program's output files, all of them or none. Errors are std::runtime_error, and name the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

struct output_file {
  std::string path, bytes;
};

// A write to `path` reaches this file, which need not exist yet.
std::filesystem::path file_behind(const std::string& path);

// This lets a program refuse a folder, a read-only file or a missing folder before it does any work.
void require_writable_file(const std::string& path);

// A failure leaves every regular file as it was. A FIFO or a device is written in place, which cannot be undone.
void write_files(const std::vector<output_file>& files);
