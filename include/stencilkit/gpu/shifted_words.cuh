// These move scalars between words: from any address to aligned registers, and from one order to another.
#pragma once

#include <stencilkit/gpu/words.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// The 32 bits of (high, low) that start at `bit`, modulo 32.
STENCILKIT_INLINE word funnel_shift(word low, word high, unsigned bit) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, bit);
#else
  return static_cast<word>((std::uint64_t{high} << 32 | low) >> bit % 32);
#endif
}

// Count words from any address that Scalar allows. For narrow scalars it reads Count + 1 aligned words.
// Loading is apart from shifting, so that a thread can have several loads in flight.
template <class Scalar, int Count>
class shifted_words {
  static constexpr bool may_shift = sizeof(Scalar) < word_bytes;

 public:
  template <space Space>
  STENCILKIT_INLINE void load(const void* address) {
    shift_ = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) * 8;
    const char* const aligned =
        static_cast<const char*>(address) - (may_shift ? reinterpret_cast<std::uintptr_t>(address) % word_bytes : 0);
    load_words<Space, Count * word_bytes, stencilkit::max(int{sizeof(Scalar)}, +word_bytes)>(words_, aligned);
    if constexpr (may_shift) load_words<Space, word_bytes>(words_ + Count, aligned + Count * word_bytes);
  }

  // The caller fills these words in another way.
  [[nodiscard]] STENCILKIT_INLINE word* unshifted() {
    shift_ = 0;
    return words_;
  }

  STENCILKIT_INLINE void shift_to(word* aligned) const {
    STENCILKIT_UNROLL
    for (int i = 0; i < Count; ++i) aligned[i] = may_shift ? funnel_shift(words_[i], words_[i + 1], shift_) : words_[i];
  }

 private:
  word words_[Count + 1] = {};
  unsigned shift_ = 0;
};

// This stores the bytes of `from` from Byte on, each time with the widest access that an address of this Phase allows.
template <int Bytes, int Phase, int Byte = 0>
STENCILKIT_INLINE void store_at_phase([[maybe_unused]] char* to, [[maybe_unused]] const word* from) {
  if constexpr (Byte < Bytes) {
    constexpr int left = Bytes - Byte,
                  size = stencilkit::min(access_width(word_bytes + (Phase + Byte) % word_bytes), left == 3 ? 2 : left);
    const word* const at = from + Byte / word_bytes;
    const word bits = Byte % word_bytes + size > word_bytes
                          ? permute_bytes(at[0], at[1], 0x3210 + 0x1111 * (Byte % word_bytes))
                          : at[0] >> 8 * (Byte % word_bytes);
    const auto part = static_cast<unsigned_of_size<size>>(bits);
#ifdef __CUDA_ARCH__
    *reinterpret_cast<unsigned_of_size<size>*>(to + Byte) = part;
#else
    assert(phase_of(to + Byte) % size == 0);
    memcpy(to + Byte, &part, size);
#endif
    store_at_phase<Bytes, Phase, Byte + size>(to, from);
  }
}

// This stores whole words of Scalars at any address that they allow. A warp's threads should have one phase.
template <class Scalar, int Bytes>
STENCILKIT_INLINE void store_shifted(Scalar* to, const word* from) {
  char* const bytes = reinterpret_cast<char*>(to);
  const int phase = phase_of(to);
  if (phase % access_width(Bytes) == 0) store_words<space::global, Bytes>(to, from);
  else if (Bytes % 8 == 0 && (sizeof(Scalar) == 8 || phase % 8 == 0))
    store_words<space::global, Bytes, Bytes % 8 == 0 ? 8 : 4>(to, from);
  else if (sizeof(Scalar) >= word_bytes || phase % word_bytes == 0) store_at_phase<Bytes, 0>(bytes, from);
  else if (sizeof(Scalar) == 2 || phase % word_bytes == 2) store_at_phase<Bytes, 2>(bytes, from);
  else if (phase % word_bytes == 1) store_at_phase<Bytes, 1>(bytes, from);
  else store_at_phase<Bytes, 3>(bytes, from);
}

// This stores a word in each row, at any address. Every other row has the same parity, so they share a branch.
template <int Rows>
STENCILKIT_INLINE void store_word_column(void* top, int pitch, const word (&words)[Rows]) {
  STENCILKIT_UNROLL
  for (int first = 0; first < stencilkit::min(Rows, 2); ++first) {
    char* to = static_cast<char*>(top) + first * index_t{pitch};
    const auto store_at = [&](auto phase) {
      STENCILKIT_UNROLL
      for (int y = first; y < Rows; y += 2, to += 2 * index_t{pitch}) store_at_phase<word_bytes, phase>(to, words + y);
    };
    if (phase_of(to) % 2 == 0) store_at(std::integral_constant<int, 2>{});
    else store_at(std::integral_constant<int, 1>{});
  }
}

// This moves the words that start at `byte`, which lies in the first Count, to the front. Kept of them matter.
// Registers cannot be indexed, so it goes bit by bit.
template <int Count, int Kept, int Size>
STENCILKIT_INLINE void drop_words(word (&words)[Size], unsigned byte) {
  STENCILKIT_UNROLL
  for (int by = Count / 2; by > 0; by /= 2) {
    STENCILKIT_UNROLL
    for (int i = 0; i < Kept - 1 + by && i + by < Size; ++i)
      words[i] = (byte & by * word_bytes) != 0 ? words[i + by] : words[i];
  }
}

// A store of part of a sector costs the L2 cache as much as a whole one. So where a warp's threads hold one run after
// another, each adds the head of the next run to its own tail, and stores aligned words.
//
//     runs      | 0 0 0 0 | 1 1 1 1 | 2 2 2 2 |
//     stores      h [ 0 0 0   1 ] [ 1 1 1   2 ] t t t     h, t: the ends, of which the first lanes store a scalar each
template <class Scalar, int Bytes>
__device__ __forceinline__ void store_joined(Scalar* to, const word* from) {
  constexpr int count = Bytes / word_bytes, size = sizeof(Scalar), last = warp_threads - 1;
  const int head = -phase_of(to) & (Bytes - 1), lane = static_cast<int>(threadIdx.x % warp_threads);
  if (head == 0) return store_words<space::global, Bytes>(to, from);

  word both[2 * count];
  STENCILKIT_UNROLL
  for (int i = 0; i < count; ++i) both[count + i] = __shfl_sync(~0U, both[i] = from[i], lane + 1);
  drop_words<count, count + 1>(both, head);
  if constexpr (size < word_bytes) {
    STENCILKIT_UNROLL
    for (int i = 0; i < count; ++i) both[i] = funnel_shift(both[i], both[i + 1], head * 8);
  }
  char* const aligned = reinterpret_cast<char*>(to) + head;
  if (lane != last) store_words<space::global, Bytes>(aligned, both);

  // The shuffle wraps round, so the last lane is left with its tail and then the first lane's head.
  const int byte = lane * size, runs_on = (byte + head < Bytes ? last : -1) - lane;
  word ends[count];
  STENCILKIT_UNROLL
  for (int i = 0; i < count; ++i) ends[i] = __shfl_sync(~0U, both[i], last);
  drop_words<count, ceil_div(size, word_bytes)>(ends, byte);
  ends[0] >>= 8 * byte % 32;
  unsigned_of_size<size> own = 0;
  memcpy(&own, ends, size);
  if (byte < Bytes) *reinterpret_cast<unsigned_of_size<size>*>(aligned + (runs_on * Bytes + byte)) = own;
}

// This is store_shifted where a warp's runs follow each other from lane 0 on. Each thread that has a whole run must
// call it, and `runs` counts those from its own to the end of the row.
template <class Scalar, int Bytes>
STENCILKIT_INLINE void store_across_warp(Scalar* to, const word* from, [[maybe_unused]] unsigned runs) {
#ifdef __CUDA_ARCH__
  if constexpr (Bytes == access_width(Bytes) && sizeof(Scalar) < Bytes)
    if (runs + threadIdx.x % warp_threads >= warp_threads) return store_joined<Scalar, Bytes>(to, from);
#endif
  store_shifted<Scalar, Bytes>(to, from);
}

// This is one lane's share of copying at least a chunk, and up to MostBytes, from shared memory to any address. The
// first and the last 16 bytes go scalar by scalar. Some of them are written twice, which is cheaper than a test.
template <class Scalar, int MostBytes>
STENCILKIT_INLINE void copy_row_from_shared(Scalar* to, const char* from, int bytes, int lane) {
  char* const row = reinterpret_cast<char*>(to);
  STENCILKIT_UNROLL
  for (int first = 0; first < MostBytes; first += warp_threads * chunk_bytes) {
    const int byte = first + lane * chunk_bytes + (-phase_of(to) & (chunk_bytes - 1));
    if (byte + chunk_bytes > bytes) continue;
    shifted_words<Scalar, chunk_words> loaded;
    loaded.template load<space::shared>(from + byte);
    word aligned[chunk_words];
    loaded.shift_to(aligned);
    store_words<space::global, chunk_bytes>(row + byte, aligned);
  }
  const int own = lane * int{sizeof(Scalar)} % (2 * chunk_bytes),
            end = own < chunk_bytes ? own : bytes - 2 * chunk_bytes + own;
  *reinterpret_cast<Scalar*>(row + end) = *reinterpret_cast<const Scalar*>(from + end);
}

enum class row_store : unsigned char { by_thread, across_warp };

// Transposes Rows x Columns scalars, which turns interleaved channels into planes and back.
template <class Scalar, int Rows, int Columns>
STENCILKIT_INLINE void transpose_scalars(word* to, const word* from) {
  constexpr int size = sizeof(Scalar);
  const auto source_of = [](int byte) {
    return (byte / size % Rows * Columns + byte / size / Rows) * size + byte % size;
  };
  // This packs the scalars that start at bytes a and b.
  const auto pair = [&](int a, int b) {
    return permute_bytes(from[a / 4], from[b / 4],
                         size == 1 ? a % 4 | (4 + b % 4) << 4 : 0x5410 + a % 4 * 0x11 + b % 4 * 0x1100);
  };
  STENCILKIT_UNROLL
  for (int byte = 0; byte < Rows * Columns * size; byte += word_bytes) {
    word& made = to[byte / word_bytes];
    if constexpr (size >= word_bytes || Rows == 1 || Columns == 1) made = from[source_of(byte) / word_bytes];
    else if constexpr (size == 2) made = pair(source_of(byte), source_of(byte + 2));
    else
      made = permute_bytes(pair(source_of(byte), source_of(byte + 1)), pair(source_of(byte + 2), source_of(byte + 3)),
                           0x5410);
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
