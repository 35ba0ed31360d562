#include "stress/trial.cuh"
#include "support/elements.cuh"
#include "support/scattered.cuh"

namespace test {
namespace {

std::string in_any_layout(trial& each) {
  each.choose({40, 14, 1});
  const int channels = each.between(1, 9);
  const volume input = each.dice.values(each.size, channels, 0, 100);
  const volume answer = reference::apply(marked_window::model(), {input}, each.sides);
  if (answer.rows.values.empty()) return "";
  const scattered<short> src(each.dice, input, any_scattering(each.dice));
  const scattered<int> dst(each.dice, answer.size, channels, any_scattering(each.dice));
  sk::apply(marked_window{}, src.channels<2>(), dst.channels<2>(), each.border(), each.where());
  return dst.differs_from(answer);
}

// Two strips overlap by the reach, and meet at a random row.
std::string spaced_in_strips(trial& each) {
  each.choose({90, 60, 1});
  for (const std::size_t side : {2U, 3U})
    if (each.sides[side].kind == reference::mode::wrap) each.sides[side].kind = reference::mode::replicate;
  const volume input = each.dice.values(each.size, 1, 0, 99);
  const triple stride = any_spacing(each.dice, 4), apart = any_spacing(each.dice, 3);
  const tap_hash fold{each.between(1, 6), each.between(1, 3)};
  const auto spaced = sk::strided(sk::dilated(fold, spacing_from(apart)), spacing_from(stride));
  const volume answer = every_nth(reference::apply(fold.model(apart), {input}, each.sides), stride);
  if (answer.rows.values.empty()) return "";

  const field<int, 2> src(input, each.any_layout()), dst(answer.size, each.any_layout());
  const auto run_on = [&](long top, long bottom) {
    const auto strip = sk::piece(src.view().crop({0, top, each.size[0], bottom - top}), {0, top}, src.view().extent());
    sk::apply(spaced, strip, dst.view().crop(sk::output_region(spaced, strip, each.border())), each.border(),
              each.where());
  };
  const long overlap = sk::reach_of(spaced).up + sk::reach_of(spaced).down, least = 2 * overlap + stride[1];
  if (each.size[1] < 2 * least) {
    run_on(0, each.size[1]);
  } else {
    const long seam = each.dice.between(least, each.size[1] - least);
    run_on(0, seam);
    run_on(seam - overlap, each.size[1]);
  }
  return dst.differs_from(answer);
}

std::string mean_past_gaps(trial& each) {
  constexpr int mark = 7;
  each.choose({100, 24, 1});
  const volume input = each.dice.values(each.size, 1, each.dice.between(0, mark), each.dice.between(mark, 30));
  const random_element box(each.dice, {1, 1, 1}, {12, 7, 1}, 1, 1);
  const auto least = static_cast<std::size_t>(each.dice.between(1, std::min(box.count(), 3L)));
  const rule mean = box.model([](number value, int /*on*/) { return value == mark ? gap : value; },
                              [=](numbers& values) {
                                const number sum = std::accumulate(values.begin(), values.end(), number{0});
                                return values.size() < least ? gap : sum / static_cast<number>(values.size());
                              });
  volume answer = reference::apply(mean, {input}, each.sides);
  for (number& value : answer.rows.values) value = std::isnan(value) ? mark : value;
  return try_field<short, short, 2>(each, sk::skipping(mark, sk::box(box.flat()), static_cast<int>(least)), input,
                                    answer);
}

}  // namespace

std::vector<job> layout_jobs() {
  return {{"a window in any layout, on any channels", 1, in_any_layout},
          {"a fold with a stride and a dilation, in strips", 1, spaced_in_strips},
          {"a mean that skips a value", 1, mean_past_gaps}};
}

}  // namespace test
