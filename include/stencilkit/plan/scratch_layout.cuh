// The planner lays out scratch memory before any is allocated, as a linker lays out a program.
//
// Arguments point into a range of addresses that no real memory has. The layout remembers where those pointers are, and
// moves them once the memory is there. A type that may hold one names those of its members:
//
//     template <class Finder>
//     void find_scratch(Finder& find) const { find(weights); }
#pragma once

#include <cstdint>
#include <stencilkit/core/geometry.cuh>
#include <stencilkit/core/list.cuh>
#include <stencilkit/core/pixel.cuh>
#include <stencilkit/engines/common/first_fit.cuh>
#include <stencilkit/gpu/words.cuh>
#include <stencilkit/plan/small_vector.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

class scratch_layout;

template <class T, class = void>
inline constexpr bool may_point_to_scratch = false;
template <class T>
inline constexpr bool may_point_to_scratch<
    T, std::void_t<decltype(std::declval<const T&>().find_scratch(std::declval<scratch_layout&>()))>> = true;

class scratch_layout {
 public:
  static constexpr index_t line_bytes = 128;

  struct mark {
    index_t next, bytes;
    std::size_t pointers;
  };

  [[nodiscard]] index_t bytes() const { return bytes_; }

  void* reserve(index_t bytes) {
    const std::uintptr_t start = placeholder + static_cast<std::uintptr_t>(next_);
    next_ += round_up(bytes, line_bytes);
    bytes_ = stencilkit::max(bytes_, next_);
    return reinterpret_cast<void*>(start);  // NOLINT(performance-no-int-to-ptr)
  }

  // The passes so far have finished with their scratch, so later ones may have the same bytes from here on.
  void reuse(index_t from = 0) { next_ = from; }

  // What reserve() takes lies in `room` if it fits there. Otherwise it gets new bytes, which become the room.
  template <class Reserve>
  auto reserve_within(byte_range& room, const Reserve& reserve) {
    const mark top = here();
    const auto fresh = reserve();
    if (next_ - top.next > room.end - room.begin) {
      room = {top.next, next_};
      return fresh;
    }
    go_back({room.begin, top.bytes, top.pointers});
    const auto within = reserve();
    reuse(top.next);
    return within;
  }

  [[nodiscard]] mark here() const { return {next_, bytes_, pointers_.size()}; }
  void go_back(const mark& to) {
    next_ = to.next;
    bytes_ = to.bytes;
    pointers_.truncate(to.pointers);
  }

  // This notes the pointers to scratch in arguments that the plan owns.
  template <class... Members>
  void operator()(const Members&... members) {
    (find_in(members), ...);
  }

  void move_to(void* memory) const {
    for (void* const pointer : pointers_) {
      const std::uintptr_t moved = address_in(pointer) - placeholder + reinterpret_cast<std::uintptr_t>(memory);
      std::memcpy(pointer, &moved, sizeof moved);
    }
  }

 private:
  static constexpr std::uintptr_t placeholder = std::uintptr_t{1} << 62;

  static std::uintptr_t address_in(const void* pointer) {
    std::uintptr_t address = 0;
    std::memcpy(&address, pointer, sizeof address);
    return address;
  }

  [[gnu::noinline]] void note(const void* pointer) {
    if (address_in(pointer) / placeholder == 1) pointers_.push_back(const_cast<void*>(pointer));
  }

  template <class T>
  void find_in([[maybe_unused]] const T& member) {
    if constexpr (std::is_pointer_v<T>) note(static_cast<const void*>(&member));
    else if constexpr (may_point_to_scratch<T>) member.find_scratch(*this);
  }
  template <class First, class... Rest>
  void find_in(const list<First, Rest...>& members) {
    (*this)(members.first, members.rest);
  }

  index_t next_ = 0, bytes_ = 0;
  small_vector<void*, 8> pointers_;
};

// Aligned rows are faster, but padding must not multiply the size of a narrow image.
inline index_t scratch_pitch(index_t row_bytes) {
  constexpr index_t line = scratch_layout::line_bytes;
  return round_up<index_t>(row_bytes, row_bytes >= 2 * line ? line : (row_bytes >= 2 * chunk_bytes ? +chunk_bytes : 1));
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
