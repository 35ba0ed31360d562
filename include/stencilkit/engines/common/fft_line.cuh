// A block transforms a few lines of Radix * Radix points. A thread holds every Radix-th point of one line, so both
// halves of the transform run in registers, and the points cross shared memory once between them.
#pragma once

#include <stencilkit/engines/common/engine.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// cos(2 pi i / 32), for i up to 24.
STENCILKIT_INLINE constexpr float cosine_of_32nds(int i) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): C++17 has none
  constexpr float quarter[] = {
      1, 0.98078528040F, 0.92387953251F, 0.83146961230F, 0.70710678119F, 0.55557023302F, 0.38268343237F, 0.19509032202F,
      0};
  return i <= 8 ? quarter[i] : -quarter[i <= 16 ? 16 - i : i - 16];
}

STENCILKIT_INLINE float2 complex_product(float2 a, float2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }

// This is exp(-2 pi i steps / points).
STENCILKIT_INLINE float2 fft_root(int steps, int points) {
  const double half_turns = -2.0 * steps / points;
#ifdef __CUDA_ARCH__
  return {static_cast<float>(cospi(half_turns)), static_cast<float>(sinpi(half_turns))};
#else
  return {static_cast<float>(std::cos(M_PI * half_turns)), static_cast<float>(std::sin(M_PI * half_turns))};
#endif
}

// This transforms Count points, Step apart, from `in`. Every index is a constant, so nothing moves.
template <int Count, int Step = 1>
STENCILKIT_INLINE void fft_in_registers(float2* out, const float2* in) {
  if constexpr (Count == 1) {
    *out = *in;
  } else {
    constexpr int half = Count / 2;
    fft_in_registers<half, 2 * Step>(out, in);
    fft_in_registers<half, 2 * Step>(out + half, in + Step);
    STENCILKIT_UNROLL
    for (int i = 0; i < half; ++i) {
      const float2 even = out[i], odd = out[i + half];
      const int angle = 32 / Count * i;
      if (angle % 8 == 0) {
        const float2 turned = angle == 0 ? odd : float2{odd.y, -odd.x};
        out[i] = {even.x + turned.x, even.y + turned.y};
        out[i + half] = {even.x - turned.x, even.y - turned.y};
      } else {
        // The difference follows from the sum, which makes a butterfly six multiply-adds.
        const float re = cosine_of_32nds(angle), im = cosine_of_32nds(angle + 8);
        out[i] = {re * odd.x + (even.x - im * odd.y), re * odd.y + (even.y + im * odd.x)};
        out[i + half] = {2 * even.x - out[i].x, 2 * even.y - out[i].y};
      }
    }
  }
}

// A thread has the points first + Radix * k of a line.
struct fft_place {
  int line, first;
};

// A thread loads or stores Count points of a tile, Step apart along one axis. Bit k of a mask stands for point k.
template <axis Axis, int Step, int Count>
struct fft_run : fft_place {
  static constexpr int step = Step, count = Count;

  // Registers cannot be indexed at run time, so a loop over a few of the points takes them through shared memory.
  float2* slots;
  int slot_step;

  [[nodiscard]] STENCILKIT_INLINE float& slot(int k) const { return slots[k * slot_step].x; }

  // These choose between what belongs to x and what belongs to y.
  template <class T>
  static STENCILKIT_INLINE T along(const T& of_x, const T& of_y) {
    return Axis == axis::x ? of_x : of_y;
  }
  template <class T>
  static STENCILKIT_INLINE T across(const T& of_x, const T& of_y) {
    return Axis == axis::x ? of_y : of_x;
  }
  static STENCILKIT_INLINE point to_point(index_t on, index_t aside) { return {along(on, aside), across(on, aside)}; }

  [[nodiscard]] STENCILKIT_INLINE point at(int k) const { return to_point(first + k * Step, line); }
  static STENCILKIT_INLINE word first_bits(int bits) { return static_cast<word>((std::uint64_t{1} << bits) - 1); }
};

template <int Radix>
struct fft_lines {
  using run_type = fft_run<axis::x, Radix, Radix>;
  static constexpr int points = Radix * Radix, threads = usual_threads, lines = threads / Radix;
  static constexpr int reserved_bytes = 256;  // for a reduction
  static constexpr int shared_bytes = reserved_bytes + lines * (Radix * (Radix + 1) + lines) * int{sizeof(float2)};

  struct values {
    float2 at[Radix];
  };
  template <class Block>
  using of_threads = typename Block::template per_thread<values, threads>;

  // Neighbouring threads take neighbouring points, or the same point of neighbouring lines, or squares of both.
  static STENCILKIT_INLINE fft_place by_points(int thread) { return {thread / Radix, thread % Radix}; }
  static STENCILKIT_INLINE fft_place by_lines(int thread) { return {thread % lines, thread / lines}; }
  static STENCILKIT_INLINE fft_place by_squares(int thread) {
    return {thread / lines % lines, thread % lines + thread / (lines * lines) * lines};
  }

  // The padding keeps the threads of a warp in different banks.
  template <bool ByLines>
  static STENCILKIT_INLINE float2* slots_of(char* shared, int line) {
    return reinterpret_cast<float2*>(shared + reserved_bytes) +
           line * (Radix * (Radix + 1) + (ByLines ? 16 / lines : lines));
  }

  // `from` and `to` place the threads before and after. A barrier must come between one call and the next.
  template <bool ByLines, class Block, class From, class To>
  static STENCILKIT_INLINE void transform(const Block& block, of_threads<Block>& own, const float2* roots,
                                          const From& from, const To& to) {
    block.each_thread([&](int thread) {
      const fft_place mine = from(thread);
      float2 halfway[Radix], *const slots = slots_of<ByLines>(block.shared(), mine.line) + mine.first;
      fft_in_registers<Radix>(halfway, own[thread].at);
      STENCILKIT_UNROLL
      for (int k = 0; k < Radix; ++k)
        slots[k * (Radix + 1)] = k == 0 ? halfway[k] : complex_product(halfway[k], roots[k * Radix + mine.first]);
    });
    block.sync();
    block.each_thread([&](int thread) {
      const fft_place mine = to(thread);
      const float2* const slots = slots_of<ByLines>(block.shared(), mine.line) + mine.first * (Radix + 1);
      fft_in_registers<Radix>(own[thread].at, slots);
    });
  }
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
