// Many matches in one call, and on the GPU the promises about streams.
#include <list>

#include "support/matching.cuh"
#include "support/streams.cuh"

using namespace test;

namespace {

// Of many sizes. With `large`, one has so many taps that its sums go through scratch.
std::vector<match_case> batch_of(int count, bool large) {
  std::vector<match_case> cases;
  for (int i = 0; i < count; ++i) {
    const long width = large && i == 2 ? 260 : 1 + i % 7, height = large && i == 2 ? 255 : 1 + i % 4;
    const image input = reference::random_image(width + (i == 1 ? 140 : i % 5), height + i % 3, 1, 0, 255, 1, i);
    cases.push_back({input, reference::random_image(width, height, 1, 0, 255, 1, 100 + i)});
    cases.back().where = every_layout[i % std::size(every_layout)];
  }
  return cases;
}

struct map_item {
  buffer<u8> input, pattern;
  image answer;
  buffer<int> map;

  explicit map_item(const match_case& asked)
      : input(asked.input, asked.where.src),
        pattern(asked.pattern),
        answer(reference_scores<int>(reference::correlation, asked)),
        map(answer.width, answer.height, asked.where.dst) {}
};

struct map_batch {
  std::list<map_item> all;

  explicit map_batch(const std::vector<match_case>& cases) : all(cases.begin(), cases.end()) {}

  [[nodiscard]] std::vector<sk::match_item<u8, int>> items() const {
    std::vector<sk::match_item<u8, int>> list;
    for (const map_item& each : all) list.push_back({each.input.view(), each.pattern.view(), each.map.view()});
    return list;
  }

  void check() const {
    for (const map_item& each : all) CHECK(reference::first_difference(each.map.result(), each.answer) == "");
  }
};

// A pattern of odd width has a mask.
struct best_item {
  buffer<u8> input, pattern;
  image selected;
  buffer<u8> mask;
  numbers answer;
  result_buffer<std::int64_t> result;

  explicit best_item(const match_case& asked)
      : input(asked.input, asked.where.src),
        pattern(asked.pattern),
        selected(reference::random_image(asked.pattern.width, asked.pattern.height, 1, has_mask() ? 0 : 1, 2, 1, 3)),
        mask(selected),
        answer(first_least(reference::match(reference::sad, asked.input, asked.pattern, selected, asked.sides))) {}

  [[nodiscard]] bool has_mask() const { return pattern.view().width() % 2 == 1; }
};

}  // namespace

TEST_CASE("a batch of maps of differing sizes, longer than one launch holds") {
  for_each_match_target<by_tensor>([](const auto& where) {
    for (const bool large : {false, true}) {
      const map_batch batch(batch_of(large ? 5 : 70, large));
      sk::match(sk::score::correlation, batch.items(), where);
      batch.check();
    }
    sk::match(sk::score::correlation, std::vector<sk::match_item<u8, int>>{}, where);
  });
}

TEST_CASE("a bad item leaves every output of its batch untouched") {
  for_each_match_target<by_tensor>([](const auto& where) {
    const map_batch batch(batch_of(70, false));
    auto items = batch.items();
    items[69].pattern = items[1].image;
    CHECK(refusal([&] { sk::match(sk::score::correlation, items, where); }) ==
          "item 69: the pattern is 142x3 and the image is 11x2, but the pattern must fit in the image");
    CHECK(batch.all.front().map.result().values == buffer<int>(1, 1).result().values);
  });
}

TEST_CASE("a batch of best matches, some with masks") {
  for_each_match_target<by_tile>([](const auto& where) {
    const std::vector<match_case> cases = batch_of(67, true);
    const std::list<best_item> all(cases.begin(), cases.end());
    std::vector<sk::masked_match_item<u8, sk::match_result<std::int64_t>>> items;
    for (const best_item& each : all) {
      items.push_back({each.input.view(), each.pattern.view(), each.result.pointer()});
      if (each.has_mask()) items.back().pattern = sk::masked(each.pattern.view(), each.mask.view());
    }
    sk::best_match(sk::score::sad, items, where);
    for (const best_item& each : all) CHECK(each.result.read() == each.answer);
  });
}

#if STENCILKIT_TEST_ON_GPU
TEST_CASE("a batch can be captured in a process's first call, and outlives its list") {
  require_gpu();
  const stream captured;
  const map_batch batch(batch_of(5, true));
  sk::check(cudaStreamBeginCapture(captured.handle, cudaStreamCaptureModeGlobal));
  sk::match(sk::score::correlation, batch.items(), captured.handle);
  with_graph(captured.handle, [&](const auto& launch) {
    launch();
    launch();
    batch.check();
  });
}

TEST_CASE("two threads match on two streams, and an earlier error is kept", "[allocating_threads]") {
  require_gpu();
  const stream streams[2];
  const map_batch batches[2] = {map_batch(batch_of(9, false)), map_batch(batch_of(4, true))};
  REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
  CHECK(on_two_threads(
      100, [&](int which) { sk::match(sk::score::correlation, batches[which].items(), streams[which].handle); }));
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  for (const map_batch& batch : batches) batch.check();
}

TEST_CASE("a match stays on the caller's stream, and reads its pattern when it runs", "[timing]") {
  require_gpu();
  const stream held;
  map_batch batch({{flat(201, 200, 1), flat(200, 200, 1)}});
  sk::match(sk::score::correlation, batch.items(), held.handle);  // CUDA may wait while it loads a kernel
  sk::check(cudaDeviceSynchronize());
  {
    const gate closed(held.handle);
    fill(batch.all.front().pattern, 7, held.handle);
    sk::match(sk::score::correlation, batch.items(), held.handle);
    CHECK(cudaStreamQuery(held.handle) == cudaErrorNotReady);
  }
  batch.all.front().answer = flat(2, 1, 7 * 200 * 200);
  batch.check();
}
#endif
