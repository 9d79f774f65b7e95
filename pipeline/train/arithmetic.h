#ifndef VERBATIM_PIPELINE_TRAIN_ARITHMETIC_H_
#define VERBATIM_PIPELINE_TRAIN_ARITHMETIC_H_

#include <string>
#include <utility>

#include "models/learner.h"
#include "pipeline/spec/native.h"

namespace verbatim {

inline Arithmetic ArithmeticOf(const Experiment& spec, std::string device = "cpu") {
  return {IsNative(spec), spec.bfloat16(), std::move(device), spec.numerics_revision(),
          spec.fused_attention_dropout()};
}

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TRAIN_ARITHMETIC_H_
