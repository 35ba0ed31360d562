// One channel of a tile's pixels and of a band of the pattern, on their way into shared memory.
#pragma once

#include <stencilkit/engines/common/fold_run.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// Sixteen threads share a row, which spares each cell a division.
inline constexpr int staging_threads_per_row = 16;

// This stages one channel of a chunk of pixels whose channels are bytes.
template <int Channels>
STENCILKIT_INLINE void stage_channel(void* to, const void* from, int c) {
  word pixels[Channels * chunk_words];
  load_words<space::global, sizeof pixels>(pixels, from);
  // The second pair of each four pixels starts in this word of theirs, after so many bytes.
  constexpr int second = Channels / 2, skipped = 2 * Channels % word_bytes;
  const word pair = 0x11 * static_cast<word>(c) + 0x10 * Channels;
  word own[chunk_words];
  STENCILKIT_UNROLL
  for (int i = 0; i < chunk_words; ++i) {
    const word* const four = pixels + i * Channels;
    own[i] = permute_bytes(permute_bytes(four[0], four[1], pair),
                           permute_bytes(four[second], four[Channels - 1], pair + 0x11 * skipped), 0x5410);
  }
  store_words<space::shared, chunk_bytes>(to, own);
}

// This stages a column of aligned chunks, in every Down-th row from `top`.
template <int Down, int Channels, class Scalar>
STENCILKIT_INLINE void start_staging_chunks(plane<Scalar, 1> to, const Scalar* first, index_t pitch,
                                            [[maybe_unused]] int c, int top, int height) {
  const auto each_row = [&](const auto& step) {
    const Scalar* row = advance_bytes(first, top * pitch);
    STENCILKIT_NO_UNROLL
    for (int y = top; y < height; y += Down, row = advance_bytes(row, Down * pitch)) step(to.from(0, y).data, row);
  };
  if constexpr (Channels == 1) {
    each_row([](char* chunk, const Scalar* row) { start_copy(chunk, row); });
  } else {
    // The sums leave no registers for a batch of loads.
    if (c == 0) each_row([](char* /*chunk*/, const Scalar* row) { prefetch(row); });
    each_row([&](char* chunk, const Scalar* row) { stage_channel<Channels>(chunk, row, c); });
  }
}

// One thread's share of width x height pixels from `corner`. They are there after finish_copies().
template <int Threads, class Scalar, class Image>
STENCILKIT_INLINE void start_staging_pixels(plane<Scalar, 1> to, int thread, const Image& image, point corner, int c,
                                            int width, int height) {
  int done = 0;
  if constexpr (decltype(image.read)::in_memory &&
                (Image::channels == 1 || (sizeof(Scalar) == 1 && Image::channels <= 4))) {
    constexpr int in_chunk = chunk_bytes / sizeof(Scalar);
    const Scalar* const first = image.read.address(corner.x, corner.y);
    if (corner.x >= 0 && corner.y >= 0 && corner.y + height <= image.y.size &&
        (phase_of(first) | image.read.pitch) % chunk_bytes == 0) {
      const auto chunks =
          static_cast<int>(clamp<index_t>((image.x.size - corner.x) / in_chunk, 0, ceil_div(width, in_chunk)));
      STENCILKIT_NO_UNROLL
      for (int x = thread % staging_threads_per_row * in_chunk; x < chunks * in_chunk;
           x += staging_threads_per_row * in_chunk)
        start_staging_chunks<Threads / staging_threads_per_row, Image::channels>(
            to.from(x, 0), first + x * Image::channels, image.read.pitch, c, thread / staging_threads_per_row, height);
      done = chunks * in_chunk;
    }
  }
  if (done >= width) return;
  constexpr int rows_in_cell = 2 * rows_at_once;
  share_cells(thread, Threads, width - done, height, rows_in_cell, [&](int x, int y) {
    fill_column<false>(&to(done + x, y)[0], to.pitch, image, corner + point(done + x, y), c,
                       stencilkit::min(height - y, rows_in_cell));
  });
}

// Up to four taps of one channel from (x, y) in the pattern, and 0xFF for each that counts. The others are 0.
template <class Scalar>
struct tap_group {
  word values[sizeof(Scalar)] = {}, selected = 0;

  template <bool Masked, class Job, class Terms>
  STENCILKIT_INLINE void read(const Job& job, int x, int y, int c, int count, Terms& sums) {
    const Scalar* const first = job.pattern.address(x, y) + c;
    STENCILKIT_UNROLL
    for (int i = 0; i < load_group; ++i) {
      if (i >= count || (Masked && !job.selects(index_t{x} + i, y))) continue;
      const Scalar value = first[i * decltype(job.pattern)::channels];
      insert(values, i, value);
      selected |= 0xFFU << 8 * i;
      sums.of[0] += 1;
      sums.add_sample(static_cast<typename Terms::sample>(value));
    }
  }
};

// One thread's share of the taps, which it adds to `sums`. A Dot that has a lead gets zeros round each row.
template <int Threads, class Dot, class Storage, class Job, class Terms>
STENCILKIT_INLINE void stage_pattern(const Storage& to, int thread, const Job& job, band taps, int c, Terms& sums) {
  constexpr int per_row = staging_threads_per_row / 2;
  const int first = thread % per_row * load_group;

  STENCILKIT_NO_UNROLL
  for (int y = thread / per_row; y < taps.height; y += Threads / per_row) {
    const auto row = to.pattern().from(Dot::lead, y);
    const bool has_mask_row = Dot::reads_mask || (Dot::sums_values && y == 0);
    STENCILKIT_NO_UNROLL
    for (int x = first; x < taps.width; x += per_row * load_group) {
      tap_group<typename decltype(job.pattern)::scalar> found;
      if (x + load_group <= taps.width)
        found.template read<Dot::masked>(job, taps.left + x, taps.top + y, c, load_group, sums);
      else found.template read<Dot::masked>(job, taps.left + x, taps.top + y, c, taps.width - x, sums);
      store_words<space::shared, sizeof found.values>(row.from(x, 0).data, found.values);
      if (has_mask_row) store_words<space::shared, word_bytes>(to.mask().from(Dot::lead + x, y).data, &found.selected);
    }
    if constexpr (Dot::lead > 0) {
      const auto clear = [&](int x) {
        const word zeros = 0;
        store_words<space::shared, word_bytes>(row.from(x, 0).data, &zeros);
        if (has_mask_row) store_words<space::shared, word_bytes>(to.mask().from(Dot::lead + x, y).data, &zeros);
      };
      const int after = round_up(taps.width, load_group) + first;
      if (first < Dot::lead) clear(first - Dot::lead);
      if (after < Dot::swept(taps.width)) clear(after);
    }
  }
}

}  // namespace detail
STENCILKIT_END_NAMESPACE
