// NVIDIA's header. Its package puts it beside the toolchain's include directory, not in it.
#ifndef VERBATIM_PIPELINE_ENERGY_NVML_HEADER_H_
#define VERBATIM_PIPELINE_ENERGY_NVML_HEADER_H_

#include <../targets/x86_64-linux/include/nvml.h>  // IWYU pragma: export

#endif  // VERBATIM_PIPELINE_ENERGY_NVML_HEADER_H_
