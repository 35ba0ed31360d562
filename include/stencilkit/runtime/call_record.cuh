// For `measure` and `tune`, a call records its buffers and its launches here, and does not run.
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

  template <class T, int Rank, class Scalar = scalar_of<T>>
  explicit samples(const view<T, Rank>& image)
      : bytes(image),
        size(sizeof(Scalar)),
        kind(is_integer<Scalar>
                 ? (std::is_signed_v<Scalar> ? number_kind::signed_integer : number_kind::unsigned_integer)
                 : (std::is_same_v<Scalar, __nv_bfloat16> ? number_kind::brain_float : number_kind::ieee_float)) {}

  [[nodiscard]] STENCILKIT_INLINE bool is_float() const { return kind >= number_kind::ieee_float; }
  [[nodiscard]] STENCILKIT_INLINE index_t total_bytes() const { return bytes.row_bytes * bytes.rows * bytes.slices; }
};

struct call_record {
  launch_plan plan;
  std::vector<variant> shapes;  // that a forced patch or block came to, in each call
  std::vector<footprint> inputs;
  std::vector<samples> written, results;  // they differ for `iterate`, which writes both of its fields
  index_t pixels = 0, bytes = 0;          // the outputs computed, and the least that must be read and written

  // All of `memory` may be read, though the call needs only `cells` of it.
  template <class T, int Rank>
  void reads(const view<T, Rank>& memory, index_t cells) {
    inputs.emplace_back(memory);
    bytes += cells * index_t{sizeof(T)};
  }
  template <class T, int Rank>
  void gives(const view<T, Rank>& memory, index_t times = 1) {
    written.emplace_back(memory);
    results.emplace_back(memory);
    bytes += results.back().total_bytes() * times;
  }

  template <class Plan>
  [[gnu::cold]] void add(const Plan& planned, bool has_kernels) {
    for (const footprint& weights : planned.weight_views) inputs.push_back(weights);
    for (const pass& each : planned.passes)
      if (each.has_callers_shape) shapes.push_back(each.launch.variant);
    const launch_plan call = summary_of(planned, has_kernels);
    plan.launches.insert(plan.launches.end(), call.launches.begin(), call.launches.end());
    plan.scratch_bytes = stencilkit::max(plan.scratch_bytes, call.scratch_bytes);
    if (plan.split == nullptr) plan.split = call.split;
  }
};

template <class Box>
index_t cells_in(const Box& box) {
  return box.width * box.height * box.depth;
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
