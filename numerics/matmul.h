#ifndef VERBATIM_NUMERICS_MATMUL_H_
#define VERBATIM_NUMERICS_MATMUL_H_

#include "numerics/matrix.h"

namespace verbatim::numerics {

// Computes the product in the order that matrix.h states. Any extent may be zero.
void Multiply(const Product& product);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_MATMUL_H_
