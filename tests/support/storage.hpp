// Rows of bytes at a chosen offset and pitch, between guards, on the GPU or on the host.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <vector>

namespace test {

class storage {
 public:
  // Holds `rows` if given, with the guards and padding unreadable: poisoned for AddressSanitizer, and never written
  // for initcheck. Otherwise it is an output, and every byte starts as a guard byte.
  storage(bool on_gpu, std::size_t row_bytes, std::size_t height, std::size_t offset, std::size_t pitch,
          const void* rows);
  ~storage();
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;

  [[nodiscard]] void* data() const { return base_ + start_; }

  // These wait for the GPU.
  void write(const void* rows) const;
  [[nodiscard]] std::vector<char> rows() const;
  [[nodiscard]] bool guards_intact() const;

  static constexpr char guard_byte = '\xCD';

  // If a thread sets this, its storage uses that stream and waits for no other.
  static inline thread_local cudaStream_t stream = nullptr;

 private:
  [[nodiscard]] std::vector<char> download(std::size_t start, std::size_t row_bytes, std::size_t height,
                                           std::size_t pitch) const;

  bool on_gpu_;
  std::size_t row_bytes_, height_, pitch_, start_, size_;
  char* base_ = nullptr;
  char* pooled_ = nullptr;
};

}  // namespace test
