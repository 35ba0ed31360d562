// Patches and blocks of the caller's choice give what the planner's do.
#include <stencilkit/reduce.cuh>

#include "support/sweep.cuh"

using namespace test;

namespace {

struct skewed {
  using reach = sk::reach<sk::range<-2, 1>, sk::range<-1, 1>>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-2, -1) + 2 * in(1, 1) - in(0, 0);
  }
};

struct slanted {
  using reach = sk::radius<1, 1, 1>;
  template <class Window>
  __host__ __device__ auto operator()(Window in) const {
    return in(-1, 1, -1) + 2 * in(1, -1, 1);
  }
};

reference::stencil skewed_model() {
  return {2, 1, 1, 1, [](const reference::neighbourhood& in) { return in(-2, -1) + 2 * in(1, 1) - in(0, 0); }};
}

// Also checks that the plan has the patch that was asked for.
template <class T, class Functor, class Variant>
void expect_shape(const Functor& functor, const std::vector<reference::stencil>& model, const Variant& variant,
                  int patch_width) {
  require_gpu();
  const image input = reference::random_image(403, 45, channels_of<T>, 0, 9, 1, 5);
  unsigned turn = 0;
  for (const int which : {0, 2, 4, 7}) {
    const reference::border sides = every_border()[static_cast<std::size_t>(which)];
    image answer = input;
    for (const reference::stencil& stage : model) answer = reference::apply(stage, answer, sides);
    const layouts where = every_layout[turn++];
    const buffer<T> src(input, where.src), dst(403, 45, where.dst);
    const sk::launch_plan plan = sk::plan(functor, src.view(), dst.view(), borders_from(sides), device().with(variant));
    CHECK(plan.launches.at(0).variant.patch_width == patch_width);
    sk::apply(functor, src.view(), dst.view(), borders_from(sides), device().with(variant));
    CHECK(reference::first_difference(dst.result(), stored_as<T>(answer)) == "");
  }
}

}  // namespace

TEST_CASE("a window takes a patch and a block") {
  const std::vector model{skewed_model()};
  expect_shape<u8>(skewed{}, model, sk::strategy::grid_stride.patch<12, 3>().block<8, 4>(), 12);
  expect_shape<float>(skewed{}, model, sk::strategy::grid_stride.patch<1, 3>().tap_by_tap().block<96>(), 1);
  expect_shape<float>(skewed{}, model, sk::strategy::grid_stride.patch<2, 2>().block<16, 2>().with(sk::grid{3, 20}), 2);
  expect_shape<uchar3>(skewed{}, model, sk::strategy::tile.patch<4, 1>().block<16, 4>(), 4);
}

TEST_CASE("a fold takes a run, and a chain a width") {
  const random_table<int> table(9, 3, 1);
  expect_shape<float>(sk::correlate(table.weights, table.size()), {reference::correlate(table.model)},
                      sk::strategy::tile.patch<8>(), 8);
  expect_shape<int>(skewed{} | skewed{}, {skewed_model(), skewed_model()}, sk::strategy::pipeline.patch<8>(), 8);
}

TEST_CASE("a window in a volume takes a brick") {
  require_gpu();
  const buffer<float> src(reference::random_image(24, 7L * 9, 1, 0, 9, 1, 6)), dst(24, 7L * 9);
  const auto volume = [](const buffer<float>& rows) {
    return sk::view(rows.view().data(), {24, 7, 9}, rows.view().pitch(), 7 * rows.view().pitch());
  };
  sk::apply(slanted{}, volume(src), volume(dst), sk::border::wrap,
            device().with(sk::strategy::grid_stride.patch<2, 3, 2>().block<64>().with(sk::grid{3, 64})));

  const numbers in = src.read().values;
  const auto at = [&](int x, int y, int z) { return in[((z + 9) % 9 * 7 + (y + 7) % 7) * 24 + (x + 24) % 24]; };
  numbers answer;
  for (int i = 0; i < 24 * 7 * 9; ++i) {
    const int x = i % 24, y = i / 24 % 7, z = i / 24 / 7;
    answer.push_back(at(x - 1, y + 1, z - 1) + 2 * at(x + 1, y - 1, z + 1));
  }
  CHECK(dst.result().values == answer);
}

TEST_CASE("a reduction takes any block") {
  require_gpu();
  const buffer<float> src(flat(300, 20, 1));
  const auto sum_by = [&](const auto& variant) {
    const buffer<double> sum(1, 1);
    sk::reduce(skewed{}, src.view(), sum.view().data(), sk::border::wrap, device().with(variant));
    return sum.result().values.at(0);
  };
  CHECK(sum_by(sk::strategy::grid_stride.block<1024>()) == 12000);
  CHECK(sum_by(sk::strategy::grid_stride.block<64>().with(sk::grid{3, 64})) == 12000);
}

TEST_CASE("a texture's two patches may differ in height alone") {
  require_gpu();
  const image input = reference::random_image(131, 67, 1, 0, 255, 1, 7);
  const reference::border sides = every_border()[1];
  for (const layout where : {layout{}, layout{1, 1}})
    apply_by_texture<u8>(skewed{}, input, borders_from(sides), [&](const auto& call) {
      const buffer<float> dst(131, 67, where);
      call(dst.view());
      CHECK(reference::first_difference(dst.result(), reference::apply(skewed_model(), input, sides)) == "");
    });
}

TEST_CASE("a shape that cannot serve is refused") {
  require_gpu();
  const buffer<u8> src(64, 64), dst(64, 64);
  const auto why = [&](const auto& functor, auto variant) {
    const std::string text =
        refusal([&] { sk::apply(functor, src.view(), dst.view(), sk::border::wrap, device().with(variant)); });
    return text.substr(text.find(": ") + 2);
  };
  CHECK(why(skewed{}, sk::strategy::grid_stride.patch<6>()) ==
        "a row of the patch must be whole words of 4 bytes, in src and in dst");
  CHECK(why(skewed{}, sk::strategy::grid_stride.patch<4>().tap_by_tap()) ==
        "a patch that is read tap by tap is 1 wide");
  CHECK(why(skewed{}, sk::strategy::tile.patch<4>().block<2, 16>()) ==
        "a row of the tile must be whole chunks of 16 bytes, in src and in dst");
  CHECK(why(skewed{} | skewed{}, sk::strategy::pipeline.patch<12>()) ==
        "only the width of a flat chain's patch can be chosen, as 4, 8 or 16");
}
