// Lists of images of mixed sizes give what a call on each image gives.
#include <deque>
#include <stencilkit/reduce.cuh>

#include "support/graphs.cuh"

namespace {

using namespace test;

template <class T>
struct images {
  std::deque<field<T, 2>> fields;
  std::vector<sk::view<T, 2>> views;
  std::unique_ptr<storage> table;

  template <class... Arguments>
  void add(const Arguments&... arguments) {
    views.push_back(fields.emplace_back(arguments...).view());
  }

  sk::device_list<T> on_device(sk::extent<2> bound) {
    const std::size_t bytes = views.size() * sizeof views[0];
    table = std::make_unique<storage>(on_gpu, bytes, 1, 0, bytes, views.data());
    return {static_cast<const sk::view<T, 2>*>(table->data()), views.size(), bound};
  }
};

struct item_and_place {
  __host__ __device__ int operator()(sk::point at) const {
    return static_cast<int>(at.x + 100 * at.y + 10000 * at.item);
  }
};

}  // namespace

TEST_CASE("a list of mixed sizes gives what each image gives, from the host or the device") {
  for_each_scenario(10, {1, 1, 1}, {true, true, true}, [](scenario& each) {
    const auto graph =
        fork_of(pick_of<0>(), tally_twin<false>(each.dice, 5, 4)) | mix_twin() | tally_twin<true>(each.dice, 4, 3);
    images<u8> src;
    images<int> dst, other;
    std::vector<volume> expected;
    for (int i = 0; i < 6; ++i) {
      const volume values = each.dice.values(
          i < 2 ? triple{i * 1500, i * 2, 1} : each.dice.size_up_to({i == 4 ? 400 : 60, 50, 1}), 1, 0, 250);
      expected.push_back(reference::run(graph.plain, {values}, each.sides)[0]);
      src.add(values, each.where.src);
      dst.add(expected.back().size, each.where.dst);
      other.add(expected.back().size, each.where.dst);
    }
    const auto check = [&](const images<int>& found) {
      for (std::size_t i = 0; i < expected.size(); ++i) CHECK(found.fields[i].differs_from(expected[i]) == "");
    };
    fused_and_apart([&](const auto& where) {
      sk::apply(graph.functor, src.views, dst.views, each.border(), where);
      check(dst);
    });

    // The bound is too small for two items, which only makes those slower.
    const auto from_device = [&] {
      sk::apply(graph.functor, src.on_device({60, 50}), other.on_device({60, 50}), each.border(), device());
    };
    if (sk::plan(graph.functor, src.views, dst.views, each.border(), device()).split == nullptr) {
      from_device();
      check(other);
    } else {
      CHECK(refusal(from_device).rfind("a device_list needs a functor that is one pass, but a border wraps", 0) == 0);
    }
  });
}

TEST_CASE("generate and reduce take lists, in a launch for every few hundred items") {
  require_gpu();
  constexpr long count = 500, side = 9;
  const field<int, 2> sheet(triple{count * side, side, 1});
  std::vector<sk::view<int, 2>> crops;
  numbers sums;
  for (long i = 0; i < count; ++i) {
    const long width = i % side, height = 1 + i % 7;
    crops.push_back(sheet.view().crop({i * side, 0, width, height}));
    sums.push_back(static_cast<number>(width * height * (width - 1 + 100 * (height - 1) + 20000 * i)) / 2);
  }
  sk::generate(item_and_place{}, crops, device());
  const buffer<std::int64_t> answers(count, 1);
  sk::reduce(sk::as<int>, crops, answers.row().data(), sk::border::replicate, device());
  CHECK(answers.result().values == sums);
  CHECK(sk::plan(sk::as<int>, crops, crops, sk::border::replicate, device()).launches.size() == 2);
}

TEST_CASE("a list changes resolution in one launch") {
  require_gpu();
  reference::dice dice(5);
  images<float> src, listed, alone;
  for (const triple size : {triple{7, 9, 1}, triple{150, 20, 1}, triple{1, 1, 1}}) {
    src.add(dice.values(size, 1, 0, 255));
    for (auto* each : {&listed, &alone}) each->add(triple{2 * size[0] - 1, 2 * size[1], 1});
    sk::apply(sk::pyramid_up{}, src.views.back(), alone.views.back(), sk::border::reflect_101, device());
  }
  CHECK(is_one_pass(sk::plan(sk::pyramid_up{}, src.views, listed.views, sk::border::reflect_101, device())));
  sk::apply(sk::pyramid_up{}, src.on_device({150, 20}), listed.on_device({300, 40}), sk::border::reflect_101, device());
  for (std::size_t i = 0; i < src.views.size(); ++i) CHECK(listed.fields[i].differs_from(alone.fields[i].read()) == "");
}

TEST_CASE("the sizes of a device_list's item must fit, up to the rounding of a stride") {
  const sk::detail::size_relation halves{{}, {2, 2}, {}};
  const auto holds = [&](int src, int dst) { return halves.holds({nullptr, 0, src, 4}, {nullptr, 0, dst, 2}); };
  CHECK(holds(10, 5));
  CHECK(holds(9, 5));
  CHECK_FALSE(holds(10, 9));
  CHECK_FALSE(holds(10, 4));
}

TEST_CASE("an error about a list names the item") {
  require_gpu();
  const field<int, 2> a(triple{40, 20, 1}), b(triple{40, 20, 1});
  using list = std::vector<sk::view<int, 2>>;
  const auto refusal_of = [&](const list& src, const list& dst) {
    return refusal([&] { sk::plan(skew{}, src, dst, sk::border::replicate, device()); });
  };
  const auto crops = [](const field<int, 2>& all, long second, long width) {
    return list{all.view().crop({0, 0, 10, 20}), all.view().crop({second, 5, width, 8})};
  };
  CHECK(refusal_of(crops(a, 10, 6), {b.view()}) == "dst has 1 items, but src has 2");
  CHECK(refusal_of(crops(a, 10, 6), crops(b, 10, 7)) == "item 1: dst is 7x8, but the functor on a 6x8 src gives 6x8");
  CHECK(refusal_of(crops(a, 10, 6), crops(b, 9, 6)) == "dst of item 1 and dst of item 0 share elements");
  CHECK(refusal_of(crops(a, 10, 6), crops(a, 20, 6)) == "dst of item 0 and src of item 0 share elements");
  CHECK(refusal([&] {
          sk::plan(sk::correlate(b.view().crop({0, 0, 3, 1})), crops(a, 10, 6), crops(b, 10, 6), sk::border::wrap,
                   device());
        }) == "the view of weights lies in dst of item 0, which would overwrite it");
  CHECK(sk::plan(skew{}, list{}, list{}, sk::border::replicate, device()).launches.empty());
}
