// What `verbatim report` shows, gathered from the store, pins and files. Nothing is trained.
#ifndef VERBATIM_PIPELINE_CLI_REPORT_CONTENT_H_
#define VERBATIM_PIPELINE_CLI_REPORT_CONTENT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/page/page.h"

namespace verbatim {

// All but the figures. With 0 `tokens` there are no samples.
absl::StatusOr<page::Report> GatherReport(Invocation& call, int64_t tokens);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_REPORT_CONTENT_H_
