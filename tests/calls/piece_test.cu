// Chunks and strips give what the whole gives.
#include "support/spaced.cuh"

using namespace test;

TEST_CASE("decimating in chunks keeps the phase of the whole") {
  require_gpu();
  const buffer<int> samples(row_of({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})), out(3, 1);
  const auto decimate = sk::strided(sk::correlate({1, 10}, sk::anchor_at<1>), 4);
  const auto zeros = sk::border::constant(0);
  std::vector<sk::index_t> counts;
  for (const auto& [first, count] : {std::pair{0, 6}, {5, 1}, {5, 7}}) {
    const auto chunk = sk::piece(samples.row().crop({first, count}), first, sk::unbounded);
    const sk::rect outputs = sk::output_region(decimate, chunk, zeros);
    sk::apply(decimate, chunk, out.row().crop(outputs), zeros, device());
    counts.push_back(outputs.width);
  }
  CHECK(counts == std::vector<sk::index_t>{2, 0, 1});
  CHECK(out.result().values == numbers{10, 54, 98});

  const auto apply = [&](sk::rect held, sk::index_t origin, sk::index_t whole, int outputs, sk::borders border) {
    return refusal([&] {
      sk::apply(decimate, sk::piece(samples.row().crop(held), origin, whole), out.row().crop({0, outputs}), border,
                device());
    });
  };
  CHECK(apply({0, 6}, 0, 12, 3, zeros) == "dst is 3, but the piece gives 2; sk::output_region says which");
  CHECK(apply({0, 6}, 7, 12, 1, zeros) == "the piece of 6 at (7, 0, 0) does not lie in the whole of 12");
  CHECK(apply({0, 6}, 0, 12, 2, sk::border::wrap) ==
        "border::wrap needs the far edge of the whole, which the piece lacks");
  CHECK(apply({0, 1}, 0, 12, 1, sk::border::reflect_101) ==
        "the border at an edge of the whole needs 2 pixels, but the piece has 1 from its first window on");
  const auto sparse = sk::strided(sk::box(3), 1 << 16);
  CHECK(refusal([&] { return sk::reach_of(sparse | sparse | sk::box(3)); }) ==
        "the chain reaches 4294967296 pixels or more, but the most is 268435456");
}

TEST_CASE("a chunk that is shorter than the window does nothing") {
  require_gpu();
  const buffer<int> samples(row_of({1, 2})), out(4, 1);
  out.write(flat(4, 1, 9));
  CHECK(sk::output_extent(tap_hash{5, 1}, samples.row().extent(), sk::border::valid).width == 0);
  sk::apply(tap_hash{5, 1}, samples.row(), out.row().crop({0, 0}), sk::border::valid,
            device().with(sk::strategy::grid_stride));
  CHECK(out.result().values == numbers(4, 9));
}

TEST_CASE("tiles that overlap by the reach equal the whole, through a chain with strides and positions") {
  int tiled = 0;
  for_each_scenario(40, {150, 90, 1}, {}, [&](scenario& each) {
    for (reference::side& side : each.sides)
      if (side.kind == reference::mode::wrap) side.kind = reference::mode::replicate;
    const triple stride = any_spacing(each.dice, 3), apart = any_spacing(each.dice, 2);
    const tap_hash first{3, 3};
    const auto chain = sk::strided(sk::dilated(first, spacing_from(apart)), spacing_from(stride)) | marked_window{};
    const volume input = each.values(0, 99),
                 between = every_nth(reference::apply(first.model(apart), {input}, each.sides), stride);
    if (between.rows.values.empty()) return;
    const volume answer = reference::apply(marked_window::model(), {between}, each.sides);
    const field<int, 2> src(input, each.where.src), dst(answer.size, each.where.dst);

    const sk::margins reach = sk::reach_of(chain);
    const sk::extent<2> whole = src.view().extent(), tile(each.dice.between(20, 60), each.dice.between(15, 40));
    for (sk::index_t top = 0; top < whole.height; top += tile.height)
      for (sk::index_t left = 0; left < whole.width; left += tile.width, ++tiled) {
        const sk::point from(std::max(left - reach.left - reach.right, 0L), std::max(top - reach.up - reach.down, 0L));
        const sk::rect held(from.x, from.y, std::min(left + tile.width, whole.width) - from.x,
                            std::min(top + tile.height, whole.height) - from.y);
        const auto piece = sk::piece(src.view().crop(held), from, whole);
        sk::apply(chain, piece, dst.view().crop(sk::output_region(chain, piece, each.border())), each.border(),
                  device());
      }
    CHECK(dst.differs_from(answer) == "");
  });
  CHECK(tiled > 100);
}
