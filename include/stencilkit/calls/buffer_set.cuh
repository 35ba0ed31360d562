// The bytes that the items of a list read and write, none of which may write what another uses.
#pragma once

#include <cstdlib>
#include <stencilkit/memory/footprint.cuh>
#include <vector>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

struct listed_buffer {
  footprint bytes;
  argument_name name;
  index_t item;  // or -1
  index_t begin = bytes.begin(), end = bytes.end();
  // Crops of one image mostly lie in different columns, which is quick to see.
  index_t pitch = bytes.elements() == bytes.counts[0] * bytes.counts[1] && bytes.steps[0] == bytes.element_bytes
                      ? bytes.steps[1]
                      : 0;
  index_t column = pitch > 0 ? begin % pitch : 0, row_bytes = bytes.counts[0] * bytes.element_bytes;

  [[nodiscard]] bool overlaps(const listed_buffer& other) const {
    const index_t apart = other.column - column + (other.column < column ? pitch : 0);
    if (pitch > 0 && pitch == other.pitch && apart >= row_bytes && apart + other.row_bytes <= pitch) return false;
    return overlap(bytes, other.bytes);
  }
  [[nodiscard]] std::string title(bool is_listed) const {
    return is_listed && item >= 0 ? text(name, " of item ", item) : text(name);
  }
};

// It is a template so that only the programs with lists compile its vectors.
template <class Buffer = listed_buffer>
class buffer_set {
 public:
  void add(argument_name name, index_t item, const footprint& bytes, bool written) {
    if (!bytes.empty()) (written ? outputs_ : inputs_).push_back({bytes, name, item});
  }

  // Outputs are sorted, so that each buffer meets only those near it.
  void require_apart(bool is_listed) {
    if (outputs_.empty()) return;
    std::qsort(outputs_.data(), outputs_.size(), sizeof(Buffer), [](const void* a, const void* b) {
      const index_t first = static_cast<const Buffer*>(a)->begin, second = static_cast<const Buffer*>(b)->begin;
      return first < second ? -1 : (first > second ? 1 : 0);
    });
    index_t longest = 0;
    for (const Buffer& output : outputs_) longest = stencilkit::max(longest, output.end - output.begin);
    const auto check_from = [&](std::size_t near, const Buffer& one) {
      for (; near < outputs_.size() && outputs_[near].begin < one.end; ++near)
        if (outputs_[near].overlaps(one))
          refuse(outputs_[near].title(is_listed), " and ", one.title(is_listed), " share elements");
    };
    for (const Buffer& input : inputs_) check_from(first_from(input.begin - longest), input);
    for (std::size_t i = 0; i < outputs_.size(); ++i) check_from(i + 1, outputs_[i]);
  }

 private:
  // <algorithm> would slow every build.
  [[nodiscard]] std::size_t first_from(index_t address) const {
    std::size_t found = 0;
    for (std::size_t span = outputs_.size(); span > 1; span -= span / 2)
      if (outputs_[found + span / 2].begin < address) found += span / 2;
    return found;
  }

  std::vector<Buffer> inputs_, outputs_;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
