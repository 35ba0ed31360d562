#include "support/sweep.cuh"

using namespace test;

TEST_CASE("squared_distance on uint16 is exact beyond 32 bits") {
  const u16 pattern[2][3] = {{65535, 0, 9}, {65535, 40000, 65535}};
  sweep<u16, std::uint64_t>(sk::squared_distance<3, 2>(pattern),
                            reference::squared_distance({3, 2, 1, 1, {65535, 0, 9, 65535, 40000, 65535}}));
}

TEST_CASE("squared_distance on floats does not cancel") {
  expect<float>(sk::squared_distance({4097.F, 4099.F}), row_of({4096, 4097, 4099, 4098}), sk::border::valid,
                row_of({5, 0, 5}));
}

TEST_CASE("squared_distance of a 17x17 pattern of 255s from zeros") {
  const std::vector<u8> pattern(std::size_t{17} * 17, 255);
  for_each_target([&](const auto& where) {
    const buffer<u8> src(flat(40, 18, 0));
    const buffer<std::int64_t> dst(24, 2);
    sk::apply(sk::squared_distance<17, 17>(pattern.data()), src.view(), dst.view(), sk::border::valid, where);
    CHECK(dst.result().values == flat(24, 2, 18'792'225).values);
  });
}

TEST_CASE("squared_distance on int64 is exact while it can be, and then saturates") {
  constexpr std::int64_t top = std::numeric_limits<std::int64_t>::max();
  expect<std::int64_t, std::uint64_t>(sk::squared_distance({top, top}),
                                      row_of({top - 3, top - 0x1p31L, -0x1p63L, -0x1p63L}), sk::border::valid,
                                      row_of({0x1p62L + 9, 0x1p64L - 1, 0x1p64L - 1}));
}
