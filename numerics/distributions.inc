// Philox's words as random values, for random.cc and for a GPU.

VERBATIM_INLINE float UniformOf(uint32_t word, float low, float high) {
  const auto whole = static_cast<int32_t>(word >> 8);
  return low + ((high - low) * (static_cast<float>(whole) * 0x1p-24F));
}

// Two values from two words, by Box and Muller's method.
VERBATIM_INLINE void NormalsOf(const uint32_t* words, double mean, double deviation, float* out) {
  const double radius = deviation * std::sqrt(-2 * Log((words[0] + 0.5) * 0x1p-32));
  const double angle = words[1] * 0x1p-31;
  out[0] = static_cast<float>(mean + (radius * CosPi(angle)));
  out[1] = static_cast<float>(mean + (radius * SinPi(angle)));
}

// For a probability below 1.
VERBATIM_INLINE uint32_t ThresholdOf(double probability) {
  return static_cast<uint32_t>(probability * 0x1p32);
}

VERBATIM_INLINE float BernoulliOf(uint32_t word, uint32_t threshold) {
  return word < threshold ? 1.0F : 0.0F;
}
