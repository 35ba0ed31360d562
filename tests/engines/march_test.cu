// Separable filters that march down strips: how the blocks share an image, and a thread for each channel.
#include <random>

#include "support/sweep.cuh"

using namespace test;

namespace {

template <class T>
void try_random_filters(number low, number high) {
  require_gpu();
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  for (unsigned turn = 0; turn < 10; ++turn) {
    const int width = between(10, 40), height = between(2, 12);
    const random_table<float> row(width, 1, 0.0625, between(0, width - 1), 0), column(height, 1, 0.125);
    const auto filter = sk::separable(row.weights, column.weights, sk::anchor{row.model.anchor_x, height / 2});
    const image input = reference::random_image(between(210, 250), between(20, 70), channels_of<T>, low, high, 1, turn);
    INFO("case " << turn << ": " << width << "x" << height << " on " << input.width << "x" << input.height);

    const buffer<T> src(input), dst(input.width, input.height);
    CHECK(sk::plan(filter, src.view(), dst.view(), sk::border::wrap, device()).launches[0].engine ==
          std::string("march"));
    compare<T, T, places::usual>(filter, {reference::correlate(reference::outer_product(row.model, column.model))},
                                 input, every_border()[turn], every_layout[turn % 7]);
  }
}

}  // namespace

TEST_CASE("a march takes each channel of bytes by itself, through every border") { try_random_filters<uchar3>(0, 255); }

TEST_CASE("a march takes each channel of floats by itself, through every border") {
  try_random_filters<float2>(-99, 99);
}

TEST_CASE("the blocks of a march give each output once, and a small image takes one wave") {
  using namespace sk::detail;
  constexpr march_shape shape{32, 32, 32, 3, false, 0};
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % (1 + random() % most)); };
  for (int turn = 0; turn < 300; ++turn) {
    const int multiprocessors = up_to(140), wave = multiprocessors * up_to(5), side = up_to(90) - 1;
    const march_request asked{up_to(6000), up_to(6000), {side, side, side, 0}, 3, 12, 1, turn % 3 == 0, turn % 2 == 0};
    INFO("case " << turn << ": " << asked.width << "x" << asked.height << " in waves of " << wave);
    const march_strips strips = strips_of(shape, asked, multiprocessors, wave);

    std::vector<int> visits(ceil_div<long>(asked.width, 32) * ceil_div<long>(asked.height, 32));
    long outputs = 0;
    for (long block = 0; block < strips.blocks(); ++block) {
      const output_tile_area part = strips.part<32, 32, false>(block);
      outputs += long{part.width} * part.height;
      for (long y = part.corner.y; y < part.corner.y + part.height; y += 32)
        ++visits.at(y / 32 * strips.across + part.corner.x / 32);
    }
    CHECK(outputs == asked.width * asked.height);
    CHECK(std::count(visits.begin(), visits.end(), 1) == static_cast<long>(visits.size()));
    if (2 * strips.across <= wave && visits.size() <= 4UL * wave) CHECK(strips.blocks() <= wave);
  }
}
