// For `measure` and `tune`, a call describes its buffers and its launches to an observer, and does not run.
#pragma once

#include <stencilkit/memory/footprint.cuh>
#include <stencilkit/plan/call_plan.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

enum class number_kind : unsigned char { unsigned_integer, signed_integer, ieee_float, brain_float };

// A buffer whose type is known only at run time.
struct samples {
  footprint bytes;
  int size;  // of one
  number_kind kind;

  template <class View, class Scalar = scalar_of<typename View::element_type>>
  explicit samples(const View& image)
      : bytes(image),
        size(sizeof(Scalar)),
        kind(is_integer<Scalar>
                 ? (std::is_signed_v<Scalar> ? number_kind::signed_integer : number_kind::unsigned_integer)
                 : (std::is_same_v<Scalar, __nv_bfloat16> ? number_kind::brain_float : number_kind::ieee_float)) {}

  [[nodiscard]] STENCILKIT_INLINE bool is_float() const { return kind >= number_kind::ieee_float; }
  [[nodiscard]] STENCILKIT_INLINE index_t total_bytes() const { return bytes.elements() * bytes.element_bytes; }
};

// It is abstract so that only the programs that measure compile the bookkeeping.
struct call_observer {
  // All of `memory` may be read, though the call needs only `bytes` of it.
  virtual void reads(const footprint& memory, index_t bytes) = 0;
  virtual void gives(const samples& result, index_t times) = 0;
  virtual void overwrites(const samples& no_result) = 0;
  virtual void computes(index_t outputs) = 0;
  virtual void runs(const call_plan& planned, bool has_kernels) = 0;

  template <class View>
  void reads_cells(const View& memory, index_t cells) {
    const footprint all(memory);
    reads(all, cells * all.element_bytes * all.counts[footprint::rank - 1]);
  }

 protected:
  ~call_observer() = default;
};

template <class Box>
index_t cells_in(const Box& box) {
  return box.width * box.height * box.depth;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
