// Erosions and dilations by chords: masks of any shape, and chains in one pass.
#include <random>

#include "support/sweep.cuh"

using namespace test;
using reference::greatest;
using reference::least;

namespace {

struct element {
  reference::table model;
  std::vector<u8> mask;

  // Of a hundred cells, about `percent` are set, and so is the last.
  element(std::mt19937& random, int longest, unsigned percent) {
    const int width = 1 + static_cast<int>(random() % longest), height = 1 + static_cast<int>(random() % 7);
    const int anchor_x = static_cast<int>(random() % width);
    model = reference::ones(width, height, anchor_x, static_cast<int>(random() % height));
    for (number& value : model.values)
      value = mask.emplace_back(random() % 100 < percent || &value == &model.values.back());
  }

  [[nodiscard]] sk::extent<2> size() const { return {model.width, model.height}; }
  [[nodiscard]] sk::anchor anchor() const { return {model.anchor_x, model.anchor_y}; }
};

constexpr auto by_tiles = sk::strategy::tile;

template <class T, class Functor>
void expect_chords(const Functor& functor, const std::vector<reference::stencil>& model, image answer, unsigned turn) {
  const reference::border sides = every_border()[turn % 10];
  const layouts where = every_layout[turn % 7];
  INFO("case " << turn << ": " << answer.width << "x" << answer.height);
  const buffer<T> src(answer, where.src);
  for (const reference::stencil& stage : model) answer = reference::apply(stage, answer, sides);
  if (answer.values.empty()) return;

  const buffer<T> dst(answer.width, answer.height, where.dst);
  sk::apply(functor, src.view(), dst.view(), borders_from(sides), device().with(by_tiles));
  CHECK(reference::first_difference(dst.result(), stored_as<T>(answer)) == "");

  // A chain is split under border::fixed, and where only one side wraps.
  const auto launches =
      sk::plan(functor, src.view(), dst.view(), borders_from(sides), device().with(by_tiles)).launches;
  if (turn % 10 < 6 || turn % 10 == 7) CHECK((launches.size() == 1 && launches[0].engine == std::string("chords")));
}

// Sparse masks are single pixels, and full ones have long chords.
template <class T>
void try_masks(number low, number high) {
  require_gpu();
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  for (unsigned turn = 0; turn < 12; ++turn) {
    const element each(random, turn % 2 == 0 ? 8 : 60, turn % 3 == 0 ? 30 : 97);
    image input = reference::random_image(1 + random() % (turn == 4 ? 700 : 90), 1 + random() % 24, channels_of<T>, low,
                                          high, 1, turn);
    if (turn % 4 == 1 && !std::is_integral_v<scalar_of<T>>) input = made_harsh<T>(input, harshness::gaps, turn);
    expect_chords<T>(sk::erode(each.mask, each.size(), each.anchor()), {reference::gather(each.model, least)}, input,
                     turn);
    expect_chords<T>(sk::dilate(each.mask, each.size(), each.anchor()), {reference::gather(each.model, greatest)},
                     input, turn + 1);
  }
}

}  // namespace

TEST_CASE("masks on signed bytes in colour") { try_masks<char3>(-128, 127); }
TEST_CASE("masks on 16 bits") { try_masks<u16>(0, 65535); }
TEST_CASE("masks on halves") { try_masks<__half>(-99, 99); }
TEST_CASE("masks on doubles") { try_masks<double>(-99, 99); }

TEST_CASE("a chain of erosions and dilations borders each stage") {
  require_gpu();
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  for (unsigned turn = 0; turn < 40; ++turn) {
    const element first(random, 20, 100), second(random, 9, 60), third(random, 3, 100);
    // A last tile of one pixel has the least of the image to mirror.
    const long width = turn % 8 == 2 ? 257 : static_cast<long>(1 + random() % 70),
               height = turn % 8 == 3 ? 65 : static_cast<long>(1 + random() % 30);
    expect_chords<u8>(sk::erode(first.size(), first.anchor()) |
                          sk::dilate(second.mask, second.size(), second.anchor()) |
                          sk::erode(third.size(), third.anchor()),
                      {reference::gather(first.model, least), reference::gather(second.model, greatest),
                       reference::gather(third.model, least)},
                      reference::random_image(width, height, 1, 0, 255, 1, turn), turn);
  }
}

TEST_CASE("a mask of too many chords runs as a fold") {
  require_gpu();
  reference::table model = reference::ones(31, 31, 15, 15);
  std::vector<u8> mask;
  for (number& value : model.values) value = mask.emplace_back(mask.size() % 2);
  const image input = reference::random_image(9, 5, 1, 0, 65535, 1, 1);
  const buffer<u16> src(input), dst(9, 5);
  sk::apply(sk::erode(mask, {31, 31}), src.view(), dst.view(), sk::border::constant(65535), device().with(by_tiles));
  const reference::side white{reference::mode::constant, 65535};
  CHECK(reference::first_difference(dst.result(), reference::apply(reference::gather(model, least), input,
                                                                   {white, white, white, white})) == "");
}
