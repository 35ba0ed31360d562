// The host turns structuring elements into a program for the chords kernel.
//
// Each pass of a program makes a table, whose cell (x, y) is the extreme of a few cells of earlier tables. A mask is a
// set of horizontal chords. Tables hold the extremes of runs of 3, 9, 27... pixels, so a chord of any length takes at
// most three reads, and a mask costs what its height does. A rectangle grows such runs along x, and then along y.
#pragma once

#include <stencilkit/core/element.cuh>
#include <stencilkit/engines/common/stage_image.cuh>

STENCILKIT_BEGIN_NAMESPACE
namespace detail {

// It counts from the first tap of the output.
struct table_read {
  int table, dx, dy;
};

struct table_pass {
  int table;
  std::vector<table_read> reads;
  tile_extent spare;  // later passes need this many more cells than there are outputs
  extreme picks;
};

// Each table of runs is Growth times as long as the one before. As a template, it costs other programs no compile time.
template <int Growth = 3>
class chord_program {
 public:
  std::vector<table_pass> passes;
  int tables = 1;  // the source is in table 0

  explicit chord_program(tile_extent halo) : spare_(halo) {}

  // This appends a stage. `room` is what its input has beyond its reach.
  void add(const structuring_element& element, margins room) {
    const table_read input{passes.empty() ? 0 : passes.back().table, room.left, room.up};
    picks_ = element.picks;
    spare_ = {spare_.width - room.left - room.right, spare_.height - room.up - room.down};
    if (element.mask.empty()) add_rectangle(input, element.reach.width(), element.reach.height());
    else add_mask(input, element);
  }

 private:
  struct chord {
    int x, y, length;
  };

  static constexpr int most_reads_along_axis = 7;

  // The reads of `from`, whose runs have `length` cells along (step_x, step_y), that cover `wanted` cells.
  static void cover(std::vector<table_read>& reads, table_read from, int length, int wanted, int step_x, int step_y) {
    for (int start = 0; start < wanted; start += length) {
      const int at = stencilkit::min(start, wanted - length);
      reads.push_back({from.table, from.dx + at * step_x, from.dy + at * step_y});
    }
  }

  table_read add_pass(int table, std::vector<table_read> reads, tile_extent spare) {
    passes.push_back({table, std::move(reads), spare, picks_});
    tables = greatest(tables, table + 1);
    return {table, 0, 0};
  }

  table_read grow(table_read from, int wanted, int step_x, int step_y) {
    for (int length = 1; length < wanted;) {
      const int grown = wanted <= most_reads_along_axis * length ? wanted : Growth * length;
      std::vector<table_read> reads;
      cover(reads, from, length, grown, step_x, step_y);
      spare_ = {spare_.width - (grown - length) * step_x, spare_.height - (grown - length) * step_y};
      from = add_pass(from.table == 0 ? 1 : 0, std::move(reads), spare_);
      length = grown;
    }
    return from;
  }

  void add_rectangle(table_read input, int width, int height) {
    if (width * height == 1) add_pass(input.table == 0 ? 1 : 0, {input}, spare_);
    else grow(grow(input, width, 1, 0), height, 0, 1);
  }

  static std::vector<chord> chords_of(const structuring_element& element) {
    std::vector<chord> chords;
    const int width = element.reach.width();
    for (int i = 0; i < width * element.reach.height(); ++i) {
      if (element.mask[i] == 0) continue;
      if (i % width == 0 || element.mask[i - 1] == 0) chords.push_back({i % width, i / width, 0});
      ++chords.back().length;
    }
    return chords;
  }

  // The longest run, of at most `longest` cells, that a chord holds.
  static int run_for(const chord& each, int longest) {
    int run = 1;
    while (run < longest && Growth * run <= each.length) run *= Growth;
    return run;
  }

  // A further table pays while it saves more reads than it costs, with its halo, its stores and its barrier.
  static int longest_run(const std::vector<chord>& chords) {
    constexpr int cost_of_table = 7;
    const auto reads_with = [&](int longest) {
      int reads = 0;
      for (const chord& each : chords) reads += ceil_div(each.length, run_for(each, longest));
      return reads;
    };
    int longest = 1;
    while (reads_with(longest) - reads_with(Growth * longest) > cost_of_table) longest *= Growth;
    return longest;
  }

  void add_mask(table_read input, const structuring_element& element) {
    const std::vector<chord> chords = chords_of(element);
    const int longest = longest_run(chords);
    int last_table = -1;
    const auto free_table = [&] { return last_table += last_table + 1 == input.table ? 2 : 1; };

    std::vector<table_read> reads;
    table_read runs = input;
    for (int run = 1;; run *= Growth) {
      for (const chord& each : chords)
        if (run_for(each, longest) == run)
          cover(reads, {runs.table, runs.dx + each.x, runs.dy + each.y}, run, each.length, 1, 0);
      if (run == longest) break;
      std::vector<table_read> thirds;
      cover(thirds, runs, run, Growth * run, 1, 0);
      runs = add_pass(free_table(), std::move(thirds), {spare_.width - (Growth * run - 1), spare_.height});
    }
    spare_ = {spare_.width - (element.reach.width() - 1), spare_.height - (element.reach.height() - 1)};
    add_pass(free_table(), std::move(reads), spare_);
  }

  tile_extent spare_;
  extreme picks_ = extreme::least;
};

}  // namespace detail
STENCILKIT_END_NAMESPACE
