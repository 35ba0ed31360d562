// The variants that can serve a call, and what each needs.
#pragma once

#include <algorithm>
#include <stencilkit/measure/usual_variants.cuh>
#include <stencilkit/measure/variant_table.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

template <class File = this_file>
kernel_resources resources_of(const launch_plan& plan) {
  kernel_resources worst;
  for (const kernel_launch& launch : plan.launches) {
    worst.shared_bytes = std::max(worst.shared_bytes, launch.shared_bytes);
    if (launch.kernel == nullptr) continue;
    const relaxed_capture may_load_the_kernel;
    cudaFuncAttributes compiled{};
    int resident = 0;
    own_call().check(cudaFuncGetAttributes(&compiled, launch.kernel), "cannot query the kernel");
    cuda_device::allow_shared_memory(launch.kernel, launch.shared_bytes);
    own_call().check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, launch.kernel, launch.threads,
                                                                   static_cast<std::size_t>(launch.shared_bytes)),
                     "cannot query the kernel");
    const double occupancy =
        1.0 * resident * launch.threads / cuda_device::attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    worst.occupancy = worst.registers == 0 ? occupancy : std::min(worst.occupancy, occupancy);
    worst.registers = std::max(worst.registers, compiled.numRegs);
    worst.spill_bytes = std::max(worst.spill_bytes, static_cast<index_t>(compiled.localSizeBytes));
  }
  return worst;
}

// A variant as a short name and as C++. A patch or a block of 0 is the planner's.
struct spelling {
  std::string name, code;

  spelling(strategy_kind kind, const variant& shape, plain_optional<grid> fixed)
      : name(stencilkit::name(kind)), code("sk::strategy::" + (kind == strategy_kind::automatic ? "automatic" : name)) {
    if (shape.patch_width != 0) add("patch", {shape.patch_width, shape.patch_height, shape.patch_depth});
    if (shape.threads != 0) add("block", {shape.block_width(), shape.block_height});
    if (!shape.in_registers) {
      name += ":taps";
      code += ".tap_by_tap()";
    }
    code = "sk::on(stream).with(" + code + ")";
    if (!fixed) return;
    name += ":grid" + size_text(2, fixed->blocks, fixed->threads);
    code += ".with(sk::grid{" + text(fixed->blocks) + ", " + text(fixed->threads) + "})";
  }

 private:
  void add(const std::string& method, std::vector<int> sides) {
    if (sides.size() == 3 && sides[2] == 1) sides.pop_back();
    code += "." + method;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      name += (i == 0 ? ":" : "x") + text(sides[i]);
      code += (i == 0 ? "<" : ", ") + text(sides[i]);
    }
    code += ">()";
  }
};

inline bool run_alike(const launch_plan& one, const launch_plan& other) {
  const auto key = [](const kernel_launch& of) {
    const variant& shape = of.variant;
    return std::tie(of.strategy, of.kernel, of.blocks, of.threads, of.single_pixels, shape.patch_width,
                    shape.patch_height, shape.patch_depth, shape.block_height, shape.in_registers, shape.any_grid);
  };
  return std::equal(one.launches.begin(), one.launches.end(), other.launches.begin(), other.launches.end(),
                    [&](const kernel_launch& a, const kernel_launch& b) { return key(a) == key(b); });
}

// Gathers a list's rows. Variants that run alike are one row, named for the one that compiles the least.
class variant_collector {
 public:
  variant_report report;
  std::vector<call_record> records;  // one for each row

  template <class Call, class Executor>
  void add(std::size_t index, const Call& call, const Executor& where) {
    constexpr variant unset{0, 0, true, 0};
    try {
      const call_record notes = record_call(call, where);
      const std::vector<variant>& shapes = notes.shapes;
      const bool shaped = Executor::has_shape && !shapes.empty();
      // A line of C++ can name only what all the calls share.
      const bool one_shape = shaped && std::all_of(shapes.begin(), shapes.end(), [&](const variant& each) {
                               return have_one_patch(each, shapes[0]) && each.threads == shapes[0].threads &&
                                      each.block_height == shapes[0].block_height;
                             });
      if (Executor::shape::is_suggestion && !one_shape) return;
      admit(index, notes, Executor::kind, shaped,
            {Executor::kind, one_shape ? shapes[0] : Executor::shape::from(unset), where.fixed_grid()});
    } catch (const invalid_argument& error) {
      if (first_refusal_.empty()) first_refusal_ = error.what();
      if constexpr (!Executor::shape::is_suggestion)
        report.refused.push_back(
            {spelling(Executor::kind, Executor::shape::from(unset), where.fixed_grid()).name, cause_of(error.what())});
    }
  }

  // If nothing serves, the call itself is most likely wrong.
  void require_some() const {
    if (report.rows.empty()) refuse(first_refusal_);
  }

 private:
  static std::string cause_of(const std::string& refusal) {
    const std::string lead = "cannot serve: ";
    const std::size_t at = refusal.find(lead);
    return at == std::string::npos ? refusal : refusal.substr(at + lead.size());
  }

  template <class File = this_file>
  void admit(std::size_t index, const call_record& notes, strategy_kind kind, bool shaped, const spelling& words) {
    const bool planned = kind == strategy_kind::automatic;
    const int precision = shaped ? 3 : (kind == strategy_kind::passes ? 0 : (planned ? 1 : 2));
    std::size_t at = 0;
    while (at < records.size() && !run_alike(records[at].plan, notes.plan)) ++at;
    if (at == records.size()) {
      report.rows.emplace_back().resources = resources_of(notes.plan);
      records.push_back(notes);
      precisions_.push_back(-1);
    }
    variant_row& row = report.rows[at];
    row.is_planned = row.is_planned || planned;
    if (precision <= precisions_[at]) return;
    precisions_[at] = precision;
    row.index = index;
    row.name = words.name;
    row.code = words.code;
    row.plan = notes.plan;
  }

  std::vector<int> precisions_;
  std::string first_refusal_;
};

template <class Call, class Executor, class... Variants>
variant_collector collect_variants(const Call& call, const Executor& where, const variant_list<Variants...>& list) {
  static_assert(sizeof...(Variants) > 0, "stencilkit: the list of variants is empty");
  static_assert(!Executor::is_cpu, "stencilkit: sk::host has no variants; sk::measure times it");
  variant_collector collected;
  std::size_t index = 0;
  if constexpr (!Executor::is_cpu)
    std::apply([&](const auto&... each) { (collected.add(index++, call, where.with(each)), ...); }, list.all);
  collected.require_some();
  return collected;
}

}  // namespace detail

/// Those of `variants` that can serve `call(where)`, each once, in the order of the list. It enqueues nothing of the
/// library's, and does not wait. `call` is as for `measure`.
template <class Call, class Where, class Variants = detail::usual_list>
auto list_variants(const Call& call, const Where& where, const Variants& variants = usual_variants) {
  return detail::table_of(detail::collect_variants(call, detail::executor_of(where), variants).report, variants);
}

/// The same for `apply` with these arguments.
template <class Functor, class Src, class Dst, class Border, class Where, class Variants = detail::usual_list>
static auto list_variants(const Functor& functor, const Src& src, const Dst& dst, const Border& border,
                          const Where& where, const Variants& variants = usual_variants) {
  return stencilkit::list_variants(detail::applying(functor, src, dst, border), where, variants);
}

// This overload only names the mistake.
template <class Functor, class Src, class Dst, class Last, detail::if_ends_wrongly<Functor, Last> = 0>
variant_report list_variants(const Functor& /*functor*/, const Src& /*src*/, const Dst& /*dst*/, const Last& /*last*/) {
  detail::refuse_ending<Last>();
  return {};
}

STENCILKIT_END_NAMESPACE
