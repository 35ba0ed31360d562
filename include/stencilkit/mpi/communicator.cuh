// Everything that slabs ask of MPI.
#pragma once

#include <mpi.h>

#if __has_include(<mpi-ext.h>)  // where Open MPI says whether it takes device memory
#include <mpi-ext.h>
#endif

#include <array>
#include <stencilkit/core/geometry.cuh>
#include <utility>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace mpi {

/// An MPI call failed, on a communicator whose error handler lets it return.
class error : public std::runtime_error {
 public:
  error(int code, const std::string& action) : std::runtime_error(action + ": " + text_of(code)), code_(code) {}

  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  static std::string text_of(int code) {
    char words[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(code, words, &length);
    return words;
  }

  int code_;
};

}  // namespace mpi

namespace detail {

inline void check_mpi(int status, const char* action) {
  if (status != MPI_SUCCESS) throw mpi::error(status, action);
}

// Open MPI 4's query says only how it was built, and conda-forge ships it with this setting off.
inline bool open_mpi_has_cuda_off() {
  int threads = 0, index = 0, count = 0, on = 1;
  MPI_Query_thread(&threads);
  if (MPI_T_init_thread(threads, &threads) != MPI_SUCCESS) return false;
  if (MPI_T_cvar_handle setting{}; MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
                                   MPI_T_cvar_handle_alloc(index, nullptr, &setting, &count) == MPI_SUCCESS) {
    MPI_T_cvar_read(setting, &on);
    MPI_T_cvar_handle_free(&setting);
  }
  MPI_T_finalize();
  return on == 0;
}

inline bool mpi_takes_device_memory() {
#if (defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() != 0 && !open_mpi_has_cuda_off();
#else
  return false;
#endif
}

// A duplicate of the caller's, so that our messages never meet theirs.
class communicator {
 public:
  explicit communicator(MPI_Comm callers) {
    int started = 0;
    MPI_Initialized(&started);
    if (started == 0) refuse("slabs need MPI, but MPI_Init has not been called");
    if (callers == MPI_COMM_NULL) refuse("the communicator is MPI_COMM_NULL");
    check_mpi(MPI_Comm_dup(callers, &handle_), "cannot duplicate the communicator");
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &ranks_);
  }
  ~communicator() {
    int finished = 0;  // `main` usually calls MPI_Finalize before its variables go
    MPI_Finalized(&finished);
    if (finished == 0 && handle_ != MPI_COMM_NULL) MPI_Comm_free(&handle_);
  }
  communicator(communicator&& other) noexcept { *this = std::move(other); }
  communicator& operator=(communicator&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(rank_, other.rank_);
    std::swap(ranks_, other.ranks_);
    return *this;
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }

  // Starts an exchange of `bytes` each way. A tag names a direction, since two ranks in a ring are neighbours twice.
  void start_swap(const char* out, int out_tag, char* in, int in_tag, int bytes, int peer) {
    check_mpi(MPI_Irecv(in, bytes, MPI_BYTE, peer, in_tag, handle_, &pending_.emplace_back()), "cannot receive a halo");
    check_mpi(MPI_Isend(out, bytes, MPI_BYTE, peer, out_tag, handle_, &pending_.emplace_back()), "cannot send a halo");
  }
  void finish_swaps() {
    const int status = MPI_Waitall(static_cast<int>(pending_.size()), pending_.data(), MPI_STATUSES_IGNORE);
    pending_.clear();
    check_mpi(status, "cannot exchange halos");
  }

  struct shared_number {
    const char* name;
    const index_t& value;  // read after the checks
  };

  // Runs checks() here, and throws on every rank if it threw on any, or if the ranks differ in one of `numbers`.
  // A rank that threw alone would leave its neighbours waiting for ever.
  template <std::size_t Count, class Checks>
  void agree(const shared_number (&numbers)[Count], const Checks& checks) const {
    failure mine;
    try {
      checks();
    } catch (const cuda_error& error) {
      mine = {error.code(), error.what()};
    } catch (const std::exception& error) {
      mine = {cudaSuccess, error.what()};
    }

    // The least of each number, and of its complement, which gives the greatest.
    std::array<index_t, 2 * Count + 1> least{};
    for (std::size_t i = 0; i < Count; ++i) {
      least[2 * i] = numbers[i].value;
      least[2 * i + 1] = ~numbers[i].value;
    }
    least.back() = mine.cause.empty() ? ranks_ : rank_;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, least.data(), static_cast<int>(least.size()), MPI_INT64_T, MPI_MIN, handle_),
              "cannot compare the ranks' arguments");
    if (least.back() < ranks_) throw_that_of(static_cast<int>(least.back()), mine);
    for (std::size_t i = 0; i < Count; ++i)
      if (least[2 * i] != ~least[2 * i + 1])
        refuse(numbers[i].name, " is ", least[2 * i], " on one rank, but ", ~least[2 * i + 1], " on another");
  }

 private:
  struct failure {
    cudaError_t code = cudaSuccess;  // unless CUDA failed
    std::string cause;
  };

  [[noreturn]] void throw_that_of(int culprit, failure mine) const {
    int header[] = {mine.code, static_cast<int>(mine.cause.size())};
    check_mpi(MPI_Bcast(header, 2, MPI_INT, culprit, handle_), "cannot share an error");
    mine.cause.resize(static_cast<std::size_t>(header[1]));
    check_mpi(MPI_Bcast(mine.cause.data(), header[1], MPI_CHAR, culprit, handle_), "cannot share an error");
    if (header[0] == cudaSuccess) refuse("on rank ", culprit, ", ", mine.cause);
    const auto code = static_cast<cudaError_t>(header[0]);
    throw cuda_error(code, text("on rank ", culprit, ", ", mine.cause.substr(0, mine.cause.find(": "))));
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0, ranks_ = 1;
  std::vector<MPI_Request> pending_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
