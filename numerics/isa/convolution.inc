// The inner loops of depthwise and Winograd convolutions on a processor; part of table.inc.

// Asks for an array ahead of its use, a little with each link, so that memory and arithmetic
// overlap. A request beyond the array does no harm.
class Lookahead {
 public:
  Lookahead(const float* array, int64_t floats, int64_t calls)
      : next_(array + kDistance), step_((floats + (calls / 2)) / calls) {}

  void Advance() {
    __builtin_prefetch(next_, /*rw=*/0, /*locality=*/2);
    next_ += step_;
  }

 private:
  static constexpr int64_t kDistance = 8192;

  const float* next_;
  int64_t step_;
};

// The chains of kVectors neighbouring vectors in each run of a bundle. The first `runs` are stored.
template <int kVectors, typename At>
inline void LinkedChains(At at, const Link* link, const Link* end, const float* a, const float* b,
                         const float* bias, int64_t n, int64_t runs, float* out,
                         std::array<Lookahead, 2>& ahead) {
  std::array<std::array<V, kVectors>, kBundle> chains;
#pragma GCC unroll 12
  for (int i = 0; i < kBundle * kVectors; ++i) chains[i / kVectors][i % kVectors] = Splat(0);
  for (; link != end; ++link) {
    ahead[0].Advance();
    ahead[1].Advance();
    std::array<V, kVectors> shared;
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) shared[i] = at.Load(b + link->b + (i * kWidth));
#pragma GCC unroll 3
    for (int run = 0; run < kBundle; ++run) {
      if (link->a[run] == Link::kNone) [[unlikely]]
        continue;
      const float* own = a + link->a[run];
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        chains[run][i] = MulAdd(at.Load(own + (i * kWidth)), shared[i], chains[run][i]);
      }
    }
  }
#pragma GCC unroll 3
  for (int run = 0; run < kBundle; ++run, out += n) {
    if (run == runs) break;
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) {
      const V chain = chains[run][i];
      at.Store(bias == nullptr ? chain : Add(chain, at.Load(bias + (i * kWidth))),
               out + (i * kWidth));
    }
  }
}

// Every run, in groups of kVectors. The last group overlaps the one before, and writes the same
// values again.
template <int kVectors>
[[gnu::flatten]] void LinkedGroups(int64_t n, int64_t runs, const int32_t* starts,
                                   const Link* links, const float* a, const float* b,
                                   const float* bias, float* out) {
  constexpr int64_t kGroup = kVectors * kWidth;
  const int64_t count = starts[(runs + kBundle - 1) / kBundle];
  const int64_t calls = std::max<int64_t>(count * ((n + kGroup - 1) / kGroup), 1);
  // The last link tells roughly where the factors end. Of b and out, one is small.
  const Link last = count == 0 ? Link() : links[count - 1];
  std::array<Lookahead, 2> ahead = {
      Lookahead(a, std::ranges::max(last.a) + n, calls),
      last.b > runs * n ? Lookahead(b, last.b + n, calls) : Lookahead(out, runs * n, calls)};
  for (; runs > 0; runs -= kBundle, ++starts, out += kBundle * n) {
    const Link* first = links + starts[0];
    const Link* end = links + starts[1];
    if constexpr (kVectors == 1) {
      ForEach(n,
              [&](auto at) { LinkedChains<1>(at, first, end, a, b, bias, n, runs, out, ahead); });
    } else {
      for (int64_t i = 0; i < n; i += kGroup) {
        const int64_t at = std::min(i, n - kGroup);
        LinkedChains<kVectors>(WholeVector{0}, first, end, a + at, b + at,
                               bias == nullptr ? nullptr : bias + at, n, runs, out + at, ahead);
      }
    }
  }
}

inline void LinkedProducts(int64_t n, int64_t runs, const int32_t* starts, const Link* links,
                           const float* a, const float* b, const float* bias, float* out) {
  static constexpr std::array kBySize = {LinkedGroups<1>, LinkedGroups<2>, LinkedGroups<3>,
                                         LinkedGroups<4>};
  // As few groups as will do, and as even as can be.
  const int64_t vectors = (n + kWidth - 1) / kWidth;
  const int64_t groups = (vectors + std::ssize(kBySize) - 1) / std::ssize(kBySize);
  const int64_t size = std::min((vectors + groups - 1) / groups, std::max<int64_t>(n / kWidth, 1));
  kBySize[size - 1](n, runs, starts, links, a, b, bias, out);
}

template <size_t kIn, size_t kOut, Values<kOut> (*kLine)(const Values<kIn>&)>
inline void TransformTile(int64_t n, const float* const* in, float* const* out) {
  ForEach(n, [=](auto at) {
    Transform<kIn, kOut, kLine>(
        [&](size_t y, size_t x) { return at.Load(in[(y * kIn) + x]); },
        [&](size_t y, size_t x, V value) { at.Store(value, out[(y * kOut) + x]); });
  });
}

constexpr WinogradTransforms kWinograd = {
    .input = TransformTile<6, 6, InputLine>,
    .weight = TransformTile<3, 6, WeightLine>,
    .output = TransformTile<6, 4, OutputLine>,
    .output_gradient = TransformTile<4, 6, OutputGradientLine>,
    .weight_gradient = TransformTile<6, 3, WeightGradientLine>,
};
