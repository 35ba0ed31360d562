#include <numeric>

#include "support/sweep.cuh"

using namespace test;
namespace difference = sk::difference;

namespace {

struct twice_later_plus_earlier {
  __host__ __device__ float operator()(float later, float earlier) const { return 2 * later + earlier; }
};

// Against the standard's, over lengths and offsets that put the ends everywhere in a patch and a tile.
template <class T>
void expect_standard_differences() {
  for_each_target([](const auto& where) {
    unsigned turn = 0;
    for (const long count : {1, 2, 15, 16, 17, 33, 1000, 8191, 8192, 8209, 20001}) {
      const layouts each = every_layout[turn++ % std::size(every_layout)];
      const image input = reference::random_image(count, 1, 1, 0, std::numeric_limits<T>::max(), 1, turn);
      std::vector<T> standard(input.values.begin(), input.values.end());
      standard.push_back(7);
      std::adjacent_difference(standard.begin(), standard.end(), standard.begin());

      const buffer<T> src(input, each.src), dst(count, 1, each.dst), shorter(count - 1, 1, each.dst),
          total(row_of({7}));
      sk::adjacent_difference(src.row(), dst.row(), difference::backward, where);
      REQUIRE(dst.result().values == numbers(standard.begin(), standard.end() - 1));
      sk::adjacent_difference(src.row(), shorter.row(), difference::forward, where);
      REQUIRE(shorter.result().values == numbers(standard.begin() + 1, standard.end() - 1));
      sk::adjacent_difference(src.row(), dst.row(), difference::forward_to(7), where);
      REQUIRE(dst.result().values == numbers(standard.begin() + 1, standard.end()));
      const buffer<T> again(count, 1, each.dst);
      sk::adjacent_difference(src.row(), again.row(), difference::forward_to(total.row().data()), where);
      REQUIRE(again.result().values == numbers(standard.begin() + 1, standard.end()));
    }
  });
}

}  // namespace

TEST_CASE("every form wraps on bytes as the standard's does") { expect_standard_differences<u8>(); }
TEST_CASE("every form wraps on uint32 as the standard's does") { expect_standard_differences<unsigned>(); }

TEST_CASE("integers wrap only into their own type") {
  require_gpu();
  const auto difference_of = [](auto in, auto out, number earlier, number later) {
    const buffer<decltype(in)> src(row_of({earlier, later}));
    const buffer<decltype(out)> dst(1, 1);
    sk::adjacent_difference(src.row(), dst.row(), difference::forward, device().with(sk::grid{1, 32}));
    return dst.result().values[0];
  };
  CHECK(difference_of(u8{}, short{}, 5, 3) == -2);
  CHECK(difference_of(u8{}, 0.F, 5, 3) == -2);
  CHECK(difference_of(short{}, 0, -20000, 20000) == 40000);
  CHECK(difference_of(0U, 0L, 0x1p32L - 1, 0) == 1 - 0x1p32L);
  CHECK(difference_of(0UL, 0.0, 0x1p63L, 0) == -0x1p63L);
  CHECK(difference_of(0.F, 0.0, -0x1p127L, 0x1p127L) == 0x1p128L);
}

TEST_CASE("counts from offsets") {
  for_each_target([](const auto& where) {
    const buffer<unsigned> offsets(row_of({0, 2, 8, 11, 13, 15, 16})), counts(6, 1), again(6, 1);
    const auto starts = offsets.row().crop({0, 6});
    sk::adjacent_difference(starts, counts.row(), difference::forward_to(16), where);
    sk::adjacent_difference(starts, again.row(), difference::forward_to(starts.data() + 6), where);
    CHECK(counts.result().values == numbers{2, 6, 3, 2, 2, 1});
    CHECK(again.result().values == numbers{2, 6, 3, 2, 2, 1});
  });
}

TEST_CASE("any operation, along each row of an image") {
  for_each_target([](const auto& where) {
    const buffer<float> src(image{3, 2, 1, {1, 2, 4, 10, 20, 40}}), dst(3, 2);
    sk::adjacent_difference(src.view(), dst.view(), difference::backward, twice_later_plus_earlier{}, where);
    CHECK(dst.result().values == numbers{1, 5, 10, 10, 50, 100});
  });
}

TEST_CASE("adjacent_difference names what is wrong") {
  require_gpu();
  const buffer<u8> src(row_of({1, 2, 3})), dst(3, 1);
  const auto refusal_of = [&](auto form) {
    return refusal([&] { sk::adjacent_difference(src.row(), dst.row(), form, device()); });
  };
  CHECK(refusal_of(difference::forward) == "dst is 3 wide, but difference::forward on a src of width 3 gives 2");
  CHECK(refusal_of(difference::forward_to(256)) == "the total is 256, but src holds the integers from 0 to 255");
  CHECK(refusal_of(difference::forward_to(dst.row().data() + 2)) == "the total lies in dst, which would overwrite it");
  CHECK(refusal_of(difference::forward_to(static_cast<u8*>(nullptr))) == "the pointer to the total is null");
  CHECK(dst.result().values == numbers(3, 0xCD));

  const sk::view<u8, 1> none;
  CHECK_NOTHROW(sk::adjacent_difference(none, none, difference::forward, device()));
}

TEST_CASE("differences are taken along y and z as along x") {
  require_gpu();
  const auto where = device().with(sk::strategy::grid_stride);
  const buffer<std::uint32_t> rows(image{1, 3, 1, {4294967290, 4, 9}}), gaps(1, 2), closed(1, 3), total(flat(1, 1, 20));
  sk::adjacent_difference(rows.view(), gaps.view(), sk::difference::along_y(sk::difference::forward), where);
  CHECK(gaps.result().values == numbers{10, 5});

  const auto slices = [](const sk::view<std::uint32_t, 2>& all) {
    return sk::view(all.data(), {1, 1, 3}, all.pitch());
  };
  sk::adjacent_difference(slices(rows.view()), slices(closed.view()),
                          sk::difference::along_z(sk::difference::forward_to(total.row().data())), where);
  CHECK(closed.result().values == numbers{10, 5, 11});
}
