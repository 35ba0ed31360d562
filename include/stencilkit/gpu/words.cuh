// Pixels packed in 32-bit words, and the wide accesses that move them.
//
// The host branches do what the device instructions do, so that tests without a GPU run the same index arithmetic.
#pragma once

#include <cassert>
#include <cstdint>
#include <cstring>
#include <stencilkit/core/pixel.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

using word = std::uint32_t;

inline constexpr int warp_threads = 32;
inline constexpr int word_bytes = 4;
inline constexpr int chunk_bytes = 16;  // the widest access
inline constexpr int chunk_words = chunk_bytes / word_bytes;

// The widest access that covers `bytes` evenly.
STENCILKIT_INLINE constexpr int access_width(int bytes) { return stencilkit::min(bytes & -bytes, chunk_bytes); }

// How far `address` lies past the start of its chunk.
STENCILKIT_INLINE int phase_of(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % chunk_bytes);
}

STENCILKIT_INLINE bool fits_int(std::int64_t number) { return number == static_cast<int>(number); }

// A pitch that fits an int, in scalars. Stepping a pointer by an int is one instruction, where 64 bits take two.
template <class Scalar>
STENCILKIT_INLINE int in_scalars(std::int64_t pitch) {
  constexpr int shift = __builtin_ctz(sizeof(Scalar));
  static_assert(sizeof(Scalar) == 1U << shift);
  return static_cast<int>(pitch) >> shift;
}

template <class To, class From>
STENCILKIT_INLINE To bit_copy(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

template <int Bytes>
using unsigned_of_size = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t, std::conditional_t<Bytes == 4, word, std::uint64_t>>>;

// `writable` is global memory that the kernel may also store to.
enum class space : unsigned char { global, writable, shared };

// Global memory is read as constant, which lets the compiler move a load past a store to where it is needed.
template <space Space, int Access>
__device__ __forceinline__ auto load_vector(const void* from) {
  using vector = std::conditional_t<Access == 16, uint4, std::conditional_t<Access == 8, uint2, word>>;
  const vector loaded =
      Space == space::global ? __ldg(static_cast<const vector*>(from)) : *static_cast<const vector*>(from);
  return to_pixel(loaded);
}

// Moves Bytes in accesses of Access bytes, to which the address must be aligned.
template <space Space, int Bytes, int Access = access_width(Bytes)>
STENCILKIT_INLINE void load_words(word* to, const void* from) {
#ifdef __CUDA_ARCH__
  STENCILKIT_UNROLL
  for (int i = 0; i < Bytes / Access; ++i) {
    const auto loaded = load_vector<Space, Access>(static_cast<const char*>(from) + i * Access);
    STENCILKIT_UNROLL
    for (int j = 0; j < Access / word_bytes; ++j) to[i * (Access / word_bytes) + j] = loaded[j];
  }
#else
  assert(phase_of(from) % Access == 0);
  memcpy(to, from, Bytes);
#endif
}

// PTX, because after a long computation the compiler splits a vector store and then fails to merge it again.
// NOLINTBEGIN(bugprone-branch-clone): the instructions differ
template <space Space, int Access>
__device__ __forceinline__ void store_vector(void* to, const word* w) {
  [[maybe_unused]] const std::size_t at =
      Space == space::shared ? __cvta_generic_to_shared(to) : __cvta_generic_to_global(to);
  // clang-format off
  if constexpr (Access == 4)
    *static_cast<word*>(to) = w[0];
  else if constexpr (Access == 8 && Space == space::shared)
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};" :: "l"(at), "r"(w[0]), "r"(w[1]) : "memory");
  else if constexpr (Access == 8)
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" :: "l"(at), "r"(w[0]), "r"(w[1]) : "memory");
  else if constexpr (Space == space::shared)
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
                 :: "l"(at), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]) : "memory");
  else
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :: "l"(at), "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]) : "memory");
  // clang-format on
}
// NOLINTEND(bugprone-branch-clone)

template <space Space, int Bytes, int Access = access_width(Bytes)>
STENCILKIT_INLINE void store_words(void* to, const word* from) {
#ifdef __CUDA_ARCH__
  STENCILKIT_UNROLL
  for (int i = 0; i < Bytes; i += Access)
    store_vector<Space, Access>(static_cast<char*>(to) + i, from + i / word_bytes);
#else
  assert(phase_of(to) % Access == 0);
  memcpy(to, from, Bytes);
#endif
}

// This hides how a global address came about. Else the compiler folds that arithmetic into each offset that is added to
// it.
template <class T>
STENCILKIT_INLINE T* hide_from_optimizer(T* global) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+l"(global));
  __builtin_assume(__isGlobal(global) != 0);
#endif
  return global;
}

// The same for a shared address, which else takes five instructions afresh after each branch.
STENCILKIT_INLINE char* hide_shared_from_optimizer(char* shared) {
#ifdef __CUDA_ARCH__
  auto offset = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("" : "+r"(offset));
  shared = static_cast<char*>(__cvta_shared_to_generic(offset));
#endif
  return shared;
}

// The same for a number. The compiler then neither works it out afresh in a loop, nor hoists out of a rare branch
// all that follows from it.
STENCILKIT_INLINE int hide_from_optimizer(int number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

STENCILKIT_INLINE void assume([[maybe_unused]] bool fact) {
#ifdef __CUDA_ARCH__
  __builtin_assume(fact);
#endif
}

STENCILKIT_INLINE int highest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(bits));
#else
  return 31 - __builtin_clz(bits);
#endif
}
STENCILKIT_INLINE int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

STENCILKIT_INLINE int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

STENCILKIT_INLINE void prefetch([[maybe_unused]] const void* global) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(global)));
#endif
}

// Byte i of the result is the byte of (high, low) that nibble i of `selector` numbers.
STENCILKIT_INLINE word permute_bytes(word low, word high, word selector) {
#ifdef __CUDA_ARCH__
  return __byte_perm(low, high, selector);
#else
  const std::uint64_t both = std::uint64_t{high} << 32 | low;
  word result = 0;
  for (int i = 0; i < 4; ++i) result |= static_cast<word>(both >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  return result;
#endif
}

// The four bytes that start `offset` into `low`, from 0 to 4.
STENCILKIT_INLINE word bytes_from(int offset, word low, word high) {
  return permute_bytes(low, high, 0x3210 + 0x1111 * static_cast<word>(offset));
}

// This adds the absolute differences of four pairs of bytes.
STENCILKIT_INLINE word add_byte_distances(word sum, word a, word b) {
#ifdef __CUDA_ARCH__
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
  for (int bit = 0; bit < 32; bit += 8)
    sum += stencilkit::max(a >> bit & 0xFF, b >> bit & 0xFF) - stencilkit::min(a >> bit & 0xFF, b >> bit & 0xFF);
#endif
  return sum;
}

// Scalar number `index`, widened.
template <class Scalar>
STENCILKIT_INLINE auto extract(const word* words, int index) {
  constexpr int size = sizeof(Scalar);
  const word* at = words + index * size / word_bytes;
  const int byte = index * size % word_bytes;
  if constexpr (size == 8) return bit_copy<Scalar>(std::uint64_t{at[1]} << 32 | at[0]);
  else if constexpr (std::is_same_v<Scalar, std::uint8_t>)
    return static_cast<int>(permute_bytes(*at, 0, 0x4440 + byte));
  else return widen(bit_copy<Scalar>(static_cast<unsigned_of_size<size>>(*at >> 8 * byte)));
}

// This converts the scalar too. A word's first byte or int16_t becomes a float in one instruction, on a slow unit that
// is otherwise idle.
template <class Held, class Scalar>
STENCILKIT_INLINE Held extract_as(const word* words, int index) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Held, float> && std::is_same_v<Scalar, std::uint8_t>) {
    if (index % word_bytes == 0) {
      float value = 0;  // NOLINT(misc-const-correctness): the asm writes it
      asm("cvt.rn.f32.u8 %0, %1;" : "=f"(value) : "r"(words[index / word_bytes]));
      return value;
    }
  } else if constexpr (std::is_same_v<Held, float> && std::is_same_v<Scalar, std::int16_t>) {
    float value = 0;  // NOLINT(misc-const-correctness): the asm writes it
    // The compiler would mask the second half before it shifts it.
    // NOLINTNEXTLINE(bugprone-branch-clone): the instructions differ
    if (index % 2 == 0) asm("cvt.rn.f32.s16 %0, %1;" : "=f"(value) : "r"(words[index / 2]));
    else asm("{ .reg .b32 h; prmt.b32 h, %1, 0, 0xBB32; cvt.rn.f32.s32 %0, h; }" : "=f"(value) : "r"(words[index / 2]));
    return value;
  }
#endif
  return static_cast<Held>(extract<Scalar>(words, index));
}

template <class Scalar>
STENCILKIT_INLINE void insert(word* words, int index, Scalar value) {
  constexpr int size = sizeof(Scalar);
  word* at = words + index * size / word_bytes;
  const auto bits = bit_copy<unsigned_of_size<size>>(value);
  if constexpr (size == 8) {
    at[0] = static_cast<word>(bits);
    at[1] = static_cast<word>(bits >> 32);
  } else if constexpr (size == 4) {
    *at = bits;
  } else {
    const int nibble = index * size % word_bytes * 4;
    constexpr word mask = size == 1 ? 0xF : 0xFF, value_bytes = size == 1 ? 0x4 : 0x54;
    *at = permute_bytes(*at, bits, (0x3210 & ~(mask << nibble)) | value_bytes << nibble);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
