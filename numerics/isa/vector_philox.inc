// Philox with a block to a lane; part of vector.cc.

void PhiloxBlocks(int64_t n, uint64_t first, uint64_t item, uint64_t key, uint32_t* words) {
  using philox::High;
  using philox::Low;
  const hn::RebindToUnsigned<decltype(kTag)> tag;
  int64_t done = 0;
  // Lanes must share the counter's upper half.
  for (; done + kWidth <= n && High(first + done) == High(first + done + kWidth - 1);
       done += kWidth) {
    auto a = hn::Iota(tag, Low(first + done));
    auto b = hn::Set(tag, High(first + done));
    auto c = hn::Set(tag, Low(item));
    auto d = hn::Set(tag, High(item));
    const auto for_a = hn::Set(tag, philox::kMultipliers[0]);
    const auto for_c = hn::Set(tag, philox::kMultipliers[1]);
#pragma GCC unroll 10
    for (uint32_t round = 0; round < philox::kRounds; ++round) {
      const auto key_low = hn::Set(tag, Low(key) + (round * philox::kKeySteps[0]));
      const auto key_high = hn::Set(tag, High(key) + (round * philox::kKeySteps[1]));
      const auto next_a = hn::Xor3(hn::MulHigh(c, for_c), b, key_low);
      const auto next_c = hn::Xor3(hn::MulHigh(a, for_a), d, key_high);
      b = hn::Mul(c, for_c);
      d = hn::Mul(a, for_a);
      a = next_a;
      c = next_c;
    }
    hn::StoreInterleaved4(a, b, c, d, tag, words + (4 * done));
  }
  philox::Blocks(n - done, first + done, item, key, words + (4 * done));
}
