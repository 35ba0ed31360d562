#include "support/storage.hpp"

#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace test {
namespace {

constexpr std::size_t guard_bytes = 512;  // also the alignment that a texture needs

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// Millions of short rows copy far faster as one, which they are if there is no padding.
void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t row_bytes,
               std::size_t height) {
  if (to_pitch == from_pitch) check(cudaMemcpyAsync(to, from, row_bytes * height, cudaMemcpyDefault, storage::stream));
  else check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, height, cudaMemcpyDefault, storage::stream));
  check(cudaStreamSynchronize(storage::stream));
}

}  // namespace

storage::storage(bool on_gpu, std::size_t row_bytes, std::size_t height, std::size_t offset, std::size_t pitch,
                 const void* rows)
    : on_gpu_(on_gpu),
      row_bytes_(row_bytes),
      height_(height),
      pitch_(pitch),
      start_(guard_bytes + offset),
      size_((start_ + pitch * height + 2 * guard_bytes) / guard_bytes * guard_bytes) {
  if (on_gpu) {
    if (stream == nullptr) {
      check(cudaMalloc(&base_, size_));
    } else {
      check(cudaMallocAsync(&pooled_, size_ + guard_bytes, stream));
      base_ = pooled_ + (guard_bytes - reinterpret_cast<std::uintptr_t>(pooled_) % guard_bytes);
    }
    if (rows == nullptr) check(cudaMemsetAsync(base_, guard_byte, size_, stream));
    else copy_rows(data(), pitch, rows, row_bytes, row_bytes, height);
    check(cudaStreamSynchronize(stream));
    return;
  }
  base_ = static_cast<char*>(std::aligned_alloc(guard_bytes, size_));
  std::memset(base_, guard_byte, size_);
  if (rows == nullptr) return;
  ASAN_POISON_MEMORY_REGION(base_, size_);
  for (std::size_t y = 0; y < height; ++y) {
    ASAN_UNPOISON_MEMORY_REGION(base_ + start_ + y * pitch, row_bytes);
    std::memcpy(base_ + start_ + y * pitch, static_cast<const char*>(rows) + y * row_bytes, row_bytes);
  }
}

storage::~storage() {
  if (pooled_ != nullptr) cudaFreeAsync(pooled_, stream);
  else if (on_gpu_) cudaFree(base_);
  else std::free(base_);
}

std::vector<char> storage::download(std::size_t start, std::size_t row_bytes, std::size_t height,
                                    std::size_t pitch) const {
  std::vector<char> bytes(row_bytes * height);
  if (bytes.empty()) return bytes;
  if (on_gpu_) {
    if (stream == nullptr) check(cudaDeviceSynchronize());
    copy_rows(bytes.data(), row_bytes, base_ + start, pitch, row_bytes, height);
  } else {
    for (std::size_t y = 0; y < height; ++y) std::memcpy(&bytes[y * row_bytes], base_ + start + y * pitch, row_bytes);
  }
  return bytes;
}

void storage::write(const void* rows) const {
  if (on_gpu_) copy_rows(data(), pitch_, rows, row_bytes_, row_bytes_, height_);
  for (std::size_t y = 0; y < height_ && !on_gpu_; ++y)
    std::memcpy(base_ + start_ + y * pitch_, static_cast<const char*>(rows) + y * row_bytes_, row_bytes_);
}

std::vector<char> storage::rows() const { return download(start_, row_bytes_, height_, pitch_); }

bool storage::guards_intact() const {
  std::vector<char> bytes = download(0, size_, 1, size_);
  for (std::size_t y = 0; y < height_; ++y) std::memset(&bytes[start_ + y * pitch_], guard_byte, row_bytes_);
  return std::all_of(bytes.begin(), bytes.end(), [](char byte) { return byte == guard_byte; });
}

}  // namespace test
