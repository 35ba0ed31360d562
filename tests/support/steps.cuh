// Time steps on several fields: their oracle, and buffers for them.
#pragma once

#include <deque>

#include "support/fields.cuh"

namespace test {

// Sums modulo 251 never settle, so one wrong cell in any step shows at the end.
inline constexpr int prime = 251;
inline number modulo(number value) { return std::fmod(value, prime); }

// It has a formula for each field that changes. Each is told the step.
struct model_stage {
  std::array<long, 6> reach;
  std::vector<std::function<number(const surroundings&, number step)>> outputs;
};

// The given fields are the last, and stay as they are.
inline std::vector<volume> after_step(const std::vector<model_stage>& stages, std::vector<volume> fields,
                                      const reference::six_sides& sides, long step) {
  for (const model_stage& stage : stages) {
    const std::vector<volume> before = fields;
    for (std::size_t i = 0; i < stage.outputs.size(); ++i) {
      const auto output = [&](const surroundings& in) { return stage.outputs[i](in, static_cast<number>(step)); };
      fields[i] = reference::apply({stage.reach, output, i}, before, sides);
    }
  }
  return fields;
}
inline std::vector<volume> after_steps(const std::vector<model_stage>& stages, std::vector<volume> fields,
                                       const reference::six_sides& sides, long steps) {
  for (long step = 0; step < steps; ++step) fields = after_step(stages, fields, sides, step);
  return fields;
}

// The planner takes the tests' fields for as small as they are, on a device as large as an H100.
inline auto device_for_small_fields() {
  auto sized = device();
  sized.device.size_factor = 1;
#if !STENCILKIT_TEST_ON_GPU
  sized.device.multiprocessors = 132;
#endif
  return sized;
}

// These are the two buffers of each field.
template <class T, int Rank>
class turns {
 public:
  turns(const std::vector<volume>& start, const layouts& where) {
    for (const volume& each : start) {
      first_.emplace_back(each.size, where.src).write(each);
      second_.emplace_back(each.size, where.dst);
    }
  }

  [[nodiscard]] sk::view<T, Rank> a(std::size_t which = 0) const { return first_[which].view(); }
  [[nodiscard]] sk::view<T, Rank> b(std::size_t which = 0) const { return second_[which].view(); }

  // `result` is the first field of what `iterate` returned.
  [[nodiscard]] std::string differs_from(const sk::view<T, Rank>& result, const std::vector<volume>& answers) const {
    const bool is_first = result.data() == a().data();
    for (std::size_t i = 0; i < first_.size(); ++i) {
      if (!(is_first ? second_ : first_)[i].guards_intact()) return "a guard byte was touched";
      if (const std::string fault = (is_first ? first_ : second_)[i].differs_from(answers[i]); !fault.empty())
        return "field " + std::to_string(i) + ": " + fault;
    }
    return "";
  }
  void expect(const sk::view<T, Rank>& result, const std::vector<volume>& answers) const {
    CHECK(differs_from(result, answers) == "");
  }

 private:
  std::deque<field<T, Rank>> first_, second_;
};

}  // namespace test
