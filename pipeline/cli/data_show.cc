// verbatim data show.

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/extension.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/cli/subject.h"
#include "pipeline/data_summary/data_summary.h"
#include "pipeline/fetch/prepare.h"
#include "pipeline/report/text.h"

namespace verbatim {

absl::Status DataShowCommand(Invocation& call) {
  VERBATIM_ASSIGN_OR_RETURN(Subject subject,
                            LoadSubject(call, call.arguments().words().front(), call.Overrides()));
  VERBATIM_RETURN_IF_ERROR(Identify(call, subject));
  const Experiment& spec = subject.spec;
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const OpenedDataset opened, OpenDataset(spec, *store, call.fetch()));
  const Data& data = spec.data();
  const int64_t batch_size = spec.training().batch_size();
  if (call.arguments().Has("json")) {
    JsonObject json;
    json.Add("name", JsonString(spec.name()))
        .Add("reader", JsonString(ChosenExtension(data)))
        .Add("records_sha256", JsonString(data.records_sha256()))
        .Add("credit", JsonStringOrNull(data.credit()));
    AddDataSummary(*opened.dataset, batch_size, json);
    Print(json.OneLine() + "\n");
    return absl::OkStatus();
  }
  Print(absl::StrCat(Printable(spec.name()), ": [", ChosenExtension(data), "], records ",
                     data.records_sha256(), "\n", Printable(data.credit()),
                     data.credit().empty() ? "\n" : "\n\n",
                     DataSummaryText(*opened.dataset, batch_size)));
  return absl::OkStatus();
}

}  // namespace verbatim
