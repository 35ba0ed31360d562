// Times each variant that can serve a call, and ranks those whose results agree.
#pragma once

#include <algorithm>
#include <stencilkit/measure/list_variants.cuh>

STENCILKIT_BEGIN_NAMESPACE

struct tune_options : measure_options {
  /// The largest difference between results that agree. Unless given, it allows for floats that are contracted or
  /// summed in another order: 1 in integers that reach 10, and of the largest result 1e-4 in a float, or 1e-2 in one
  /// of 16 bits.
  std::optional<double> tolerance;

  using measure_options::measure_options;
};

namespace detail {

inline double usual_tolerance(const samples& result, const deviation& found) {
  if (result.is_float()) return (result.size == 2 ? 1e-2 : 1e-4) * found.largest_value;
  return found.largest_value < 10 ? 0 : 1;  // in a mask or among labels, 1 is no rounding error
}

// `run(index)` makes the call with that variant of the list.
template <class Device, class Run>
void rank_variants(meter<Device>& timer, const Device& device, variant_collector& variants, const Run& run,
                   std::optional<double> tolerance) {
  std::vector<variant_row>& rows = variants.report.rows;
  const std::vector<call_record>& records = variants.records;
  std::vector<snapshot<Device>> expected;
  const auto each_result = [&](const call_record& call, const auto& visit) {
    if (call.results.size() != expected.size() || call.bytes != records[0].bytes)
      refuse("the call that is tuned must work on the same buffers with every variant");
    for (std::size_t i = 0; i < expected.size(); ++i) visit(expected[i], call.results[i]);
  };

  const preserved_inputs inputs(device, records[0]);
  inputs.restore_after(timer.clock, [&] {
    run(rows[0].index);
    for (const samples& result : records[0].results) expected.emplace_back(device, result);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      variant_row& row = rows[i];
      each_result(records[i], [](const auto& kept, const samples& result) { kept.run(snapshot_task::spoil, result); });
      inputs.restore();
      run(row.index);
      each_result(records[i], [&](const auto& kept, const samples& result) {
        const deviation found = kept.compare(result, timer.clock);
        row.difference = std::max(row.difference, found.largest_gap);
        row.agrees = row.agrees && found.largest_gap <= tolerance.value_or(usual_tolerance(result, found));
      });
      row.time = timer.measure([&] { run(row.index); }, records[i]);
    }
    each_result(records[0], [](const auto& kept, const samples& result) { kept.run(snapshot_task::restore, result); });
  });
  std::sort(rows.begin(), rows.end(), [](const variant_row& a, const variant_row& b) {
    return std::tuple(!a.agrees, a.time.seconds, a.index) < std::tuple(!b.agrees, b.time.seconds, b.index);
  });
}

}  // namespace detail

/// Measures each of `variants` that can serve `call(where)`, and holds its results against those of the first.
/// One that disagrees is ranked last. `call`, the wait and the buffers afterwards are as for `measure`.
template <class Call, class Where, class Variants = detail::usual_list>
auto tune(const Call& call, const Where& where, const Variants& variants = usual_variants,
          const tune_options& options = {}) {
  using namespace detail;
  const nvtx_range range("stencilkit::tune");
  if (options.tolerance && !(*options.tolerance >= 0))
    refuse("the tolerance is ", *options.tolerance, ", but must be 0 or more");
  const auto on = executor_of(where);
  meter timer(on.device, options);
  variant_collector collected = collect_variants(call, on, variants);
  const auto run = [&](std::size_t index) {
    with_executor(on.with(choice_of(variants, index)), [&](const auto& forced) { static_cast<void>(call(forced)); });
  };
  rank_variants(timer, on.device, collected, run, options.tolerance);
  return table_of(std::move(collected.report), variants);
}

/// Tunes `apply` with these arguments.
template <class Functor, class Src, class Dst, class Border, class Where, class Variants = detail::usual_list>
static auto tune(const Functor& functor, const Src& src, const Dst& dst, const Border& border, const Where& where,
                 const Variants& variants = usual_variants, const tune_options& options = {}) {
  return stencilkit::tune(detail::applying(functor, src, dst, border), where, variants, options);
}

// This overload only names the mistake.
template <class Functor, class Src, class Dst, class Last, detail::if_ends_wrongly<Functor, Last> = 0>
variant_report tune(const Functor& /*functor*/, const Src& /*src*/, const Dst& /*dst*/, const Last& /*last*/) {
  detail::refuse_ending<Last>();
  return {};
}

STENCILKIT_END_NAMESPACE
