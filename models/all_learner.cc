// The learner's files, compiled as one, since each would spend most of its time on LibTorch's
// headers.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "models/learner.cc"
#include "models/network_parts.cc"
// NOLINTEND(bugprone-suspicious-include)
