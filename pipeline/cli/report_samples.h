#ifndef VERBATIM_PIPELINE_CLI_REPORT_SAMPLES_H_
#define VERBATIM_PIPELINE_CLI_REPORT_SAMPLES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"
#include "pipeline/page/page.h"

namespace verbatim {

// What the run's model writes or draws, or a note on why that cannot be shown. Absent for a run
// without weights and a model that makes no samples. It downloads nothing.
std::optional<page::Sample> SampleForReport(Invocation& call, const std::string& name,
                                            const Recording& recording, int64_t tokens);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_REPORT_SAMPLES_H_
