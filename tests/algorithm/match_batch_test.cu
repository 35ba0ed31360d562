// Many matches in one call, and on the GPU the promises about streams.
#include <deque>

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

struct map_batch {
  std::vector<match_case> cases;
  std::deque<match_buffers<u8, int>> inputs;
  std::vector<image> answers;
  std::deque<buffer<int>> maps;

  explicit map_batch(std::vector<match_case> all) : cases(std::move(all)) {
    for (const match_case& each : cases) {
      inputs.emplace_back(each);
      const image& answer = answers.emplace_back(reference_scores<int>(reference::correlation, each));
      maps.emplace_back(answer.width, answer.height, each.where.dst);
    }
  }

  [[nodiscard]] auto items() const {
    std::vector<sk::match_item<u8, int>> list;
    list.reserve(cases.size());
    for (std::size_t i = 0; i < cases.size(); ++i)
      list.push_back({inputs[i].input.view(), inputs[i].pattern(), maps[i].view()});
    return list;
  }

  void check() const {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      INFO("item " << i);
      CHECK(reference::first_difference(maps[i].result(), answers[i]) == "");
    }
  }
};

// Every second item has a mask.
struct best_batch {
  std::deque<buffer<u8>> inputs;
  std::deque<result_buffer<std::int64_t>> results;
  std::vector<sk::masked_match_item<u8, sk::match_result<std::int64_t>>> items;
  std::vector<numbers> answers;

  explicit best_batch(const std::vector<match_case>& cases) {
    for (const match_case& each : cases) {
      image mask;
      sk::masked_pattern<u8> pattern = add(each.pattern);
      if (items.size() % 2 == 0) {
        mask = reference::random_image(each.pattern.width, each.pattern.height, 1, 0, 2, 1, 3);
        pattern = sk::masked(pattern.pixels, add(mask));
      }
      items.push_back({add(each.input), pattern, results.emplace_back().pointer()});
      answers.push_back(first_least(reference::match(reference::sad, each.input, each.pattern, mask, each.sides)));
    }
  }

  sk::view<u8, 2> add(const image& values) { return inputs.emplace_back(values).view(); }

  void check() const {
    for (std::size_t i = 0; i < answers.size(); ++i) {
      INFO("item " << i);
      CHECK(results[i].read() == answers[i]);
    }
  }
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
    CHECK(batch.maps[0].result().values == buffer<int>(1, 1).result().values);
  });
}

TEST_CASE("a batch of best matches, some with masks") {
  for_each_match_target<by_tile>([](const auto& where) {
    const best_batch batch(batch_of(67, true));
    sk::best_match(sk::score::sad, batch.items, where);
    batch.check();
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

TEST_CASE("two threads match on two streams, and an earlier error is kept") {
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
    fill(batch.inputs[0].pixels, 7, held.handle);
    sk::match(sk::score::correlation, batch.items(), held.handle);
    CHECK(cudaStreamQuery(held.handle) == cudaErrorNotReady);
  }
  batch.answers[0] = flat(2, 1, 7 * 200 * 200);
  batch.check();
}
#endif
