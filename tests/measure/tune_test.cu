// Listing and ranking variants. On the emulator the times mean nothing, but all else is as on the GPU.
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sstream>
#include <stencilkit/match.cuh>
#include <stencilkit/measure.cuh>

#include "support/places.cuh"

using namespace test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;
using names = std::vector<std::string>;

namespace {

struct diagonal {
  using reach = sk::radius<1, 1>;
  float offset = 0;
  template <class Window>
  __host__ __device__ float operator()(Window in) const {
    return static_cast<float>(in(1, 1) - in(-1, -1)) + offset;
  }
};

constexpr auto strided = sk::strategy::grid_stride.patch<2, 3>().block<16, 4>();
constexpr auto tiled = sk::strategy::tile.patch<4, 1>();
constexpr sk::variant_list both(strided, tiled);

sk::tune_options brief(std::optional<double> tolerance = std::nullopt) {
  sk::tune_options options(sk::cache::warm);
  options.samples = 1;
  options.tolerance = tolerance;
  return options;
}

names names_in(const sk::variant_report& table) {
  names all;
  for (const sk::variant_row& row : table.rows) all.push_back(row.name);
  return all;
}

struct images {
  image input = reference::random_image(200, 40, 1, -50, 50, 1, 3);
  image answer = reference::apply(
      {1, 1, 1, 1, [](const reference::neighbourhood& in) { return in(1, 1) - in(-1, -1); }}, input,
      {{reference::mode::wrap}, {reference::mode::wrap}, {reference::mode::wrap}, {reference::mode::wrap}});
  buffer<float> src{input}, dst{200, 40};

  template <class Where>
  void apply(const Where& where, float offset = 0) const {
    sk::apply(diagonal{offset}, src.view(), dst.view(), sk::border::wrap, where);
  }
};

}  // namespace

TEST_CASE("list_variants gives each kernel once, with its code, and says why others cannot serve") {
  require_gpu();
  const images of;
  const auto list = both + sk::strategy::grid_stride + sk::strategy::automatic + sk::strategy::texture +
                    sk::strategy::grid_stride.patch<4, 1, 2>();
  const auto table = sk::list_variants(diagonal{}, of.src.view(), of.dst.view(), sk::border::wrap, device(), list);
  REQUIRE(names_in(table) == names{"grid_stride:2x3:16x4", "tile:4x1:32x4", "grid_stride"});
  CHECK(table.rows[0].code == "sk::on(stream).with(sk::strategy::grid_stride.patch<2, 3>().block<16, 4>())");
  CHECK((!table.rows[0].is_planned && table.rows[2].is_planned));
  CHECK((table.rows[0].resources.shared_bytes == 0 && table.rows[1].resources.shared_bytes > 0));
  for (const sk::variant_row& row : table.rows)
    CHECK(on_gpu == (row.resources.registers > 8 && row.resources.occupancy > 0 && row.resources.occupancy <= 1));

  REQUIRE(table.refused.size() == 2);
  CHECK(table.refused[0].reason == "src is not an sk::texture");
  CHECK(table.refused[1].name == "grid_stride:4x1x2");
  CHECK(table.refused[1].reason == "only a window that reaches along z has patches with a depth");
}

TEST_CASE("tune ranks by time, leaves the result, and its choices run") {
  require_gpu();
  const images of;
  const auto table = sk::tune(diagonal{}, of.src.view(), of.dst.view(), sk::border::wrap, device(), both, brief());
  REQUIRE(table.rows.size() == 2);
  CHECK((table.all_agree() && table.rows[0].time.seconds <= table.rows[1].time.seconds));
  CHECK(of.dst.result().values == of.answer.values);
  CHECK(of.src.read().values == of.input.values);
  CHECK(table.winner().index == table.rows[0].index);

  std::ostringstream text;
  text << table;
  CHECK_THAT(text.str(), ContainsSubstring("registers spills") && EndsWith("fastest: " + table.rows[0].code + "\n"));

  for (const sk::variant_row& row : table.rows) {
    const images fresh;
    const auto where = device().with(table.choice(row));
    CHECK(sk::plan(diagonal{}, fresh.src.view(), fresh.dst.view(), sk::border::wrap, where).launches.at(0).strategy ==
          row.plan.launches.at(0).strategy);
    fresh.apply(where);
    CHECK(fresh.dst.result().values == fresh.answer.values);
  }
  auto beyond = table.winner();
  beyond.index = 2;
  CHECK(refusal([&] { of.apply(device().with(beyond)); }) == "the choice is variant 2, but its list has 2");
}

TEST_CASE("a variant that disagrees is ranked last, unless the tolerance allows it") {
  require_gpu();
  const images of;
  const auto tiles_are_off_by = [&](float offset) {
    return [&of, offset](const auto& where) { of.apply(where, where.kind == sk::strategy_kind::tile ? offset : 0); };
  };
  const auto table = sk::tune(tiles_are_off_by(0.5F), device(), both, brief());
  CHECK(names_in(table) == names{"grid_stride:2x3:16x4", "tile:4x1:32x4"});
  CHECK((!table.all_agree() && table.rows[0].agrees && table.rows[1].difference == 0.5));
  CHECK(of.dst.result().values == of.answer.values);
  CHECK(sk::tune(tiles_are_off_by(0.5F), device(), both, brief(0.5)).all_agree());
  CHECK(!sk::tune(tiles_are_off_by(NAN), device(), both, brief(1e30)).all_agree());
  CHECK(refusal([&] { sk::tune(tiles_are_off_by(0), device(), both, brief(-1)); }) ==
        "the tolerance is -1, but must be 0 or more");
}

TEST_CASE("integers may differ by 1, unless they are a mask") {
  require_gpu();
  const buffer<float> src(flat(64, 8, 0));
  const buffer<u8> dst(64, 8);
  const auto agree_at = [&](float level) {
    const auto call = [&](const auto& where) {
      const float offset = level + (where.kind == sk::strategy_kind::tile ? 1.0F : 0.0F);
      sk::apply(diagonal{offset}, src.view(), dst.view(), sk::border::wrap, where);
    };
    return sk::tune(call, device(), sk::variant_list(sk::strategy::grid_stride.patch<4>(), tiled), brief()).all_agree();
  };
  CHECK(agree_at(100));
  CHECK(!agree_at(0));
}

TEST_CASE("a row's code names only what all of its calls share") {
  require_gpu();
  const images of;
  const buffer<u8> bytes(200, 40), more_bytes(200, 40);
  const auto two_calls = [&](const auto& where) {
    sk::apply(diagonal{}, bytes.view(), more_bytes.view(), sk::border::wrap, where);
    of.apply(where);
  };
  const sk::variant_list list(sk::strategy::grid_stride.block<64>());
  CHECK(sk::list_variants(two_calls, device(), list).rows.at(0).code ==
        "sk::on(stream).with(sk::strategy::grid_stride.block<64, 1>())");
}

TEST_CASE("tune starts each variant from the same input, and puts it back") {
  require_gpu();
  const images of;
  const auto two_steps = [&](const auto& where) {
    static_cast<void>(sk::iterate(diagonal{}, 2, of.src.view(), of.dst.view(), sk::border::wrap, where));
  };
  const auto table = sk::tune(two_steps, device(), both, brief(0));
  CHECK((table.rows.size() == 2 && table.all_agree()));
  CHECK(of.src.read().values == of.input.values);
}

TEST_CASE("tune gives the call's own refusal when no variant serves") {
  require_gpu();
  const images of;
  CHECK_THAT(refusal([&] { sk::tune(diagonal{}, of.src.view(), of.dst.view(), sk::border::valid, device(), both); }),
             StartsWith("dst is 200x40, but border::valid"));
}

TEST_CASE("tune serves a match") {
  require_gpu();
  const buffer<u8> picture(reference::random_image(40, 20, 1, 0, 255, 1, 4));
  const buffer<int> scores(36, 18);
  const auto match = [&](const auto& where) {
    sk::match(sk::score::sad, picture.view(), picture.view().crop({7, 9, 5, 3}), scores.view(), where);
  };
  const auto table =
      sk::tune(match, device(), sk::variant_list(sk::strategy::grid_stride, sk::strategy::tensor, tiled), brief(0));
  CHECK((names_in(table) == names{"grid_stride"} && table.rows[0].time.pixels == 36L * 18));
  CHECK(table.refused.at(1).reason == "match takes no patch or block");
  CHECK(scores.result().values[9 * 36 + 7] == 0);
}
