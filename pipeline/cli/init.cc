// verbatim init.

#include "pipeline/init/init.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/io/file.h"
#include "base/status.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/invocation.h"
#include "pipeline/report/text.h"

namespace verbatim {

absl::Status InitCommand(Invocation& call) {
  const Arguments& flags = call.arguments();
  const InitRequest request = {flags.words(), flags.Text("label"), flags.Text("spec"),
                               flags.Text("spellings")};
  if (flags.Has("spellings") && request.spellings != "merged" && request.spellings != "distinct")
    return BadInput("--spellings takes merged or distinct");
  const std::string& path = request.spec_path;
  if (path.empty())
    return BadInput("init needs --spec FILE, the spec to write, such as my.textproto");
  if (StatFile(path).ok()) return BadInput(path, " exists; remove it or give another name");
  VERBATIM_ASSIGN_OR_RETURN(Store* const store, call.OpenStore());
  VERBATIM_ASSIGN_OR_RETURN(const FirstSpec spec, ProposeSpec(request, *store, call.fetch()));
  if (const size_t slash = path.rfind('/'); slash != std::string::npos) {
    VERBATIM_RETURN_IF_ERROR(MakeDirectories(path.substr(0, slash + 1)));
  }
  VERBATIM_RETURN_IF_ERROR(WriteFile(path, spec.text));
  for (const std::string& note : spec.notes) Print(Printable(note) + ".\n");
  const std::string word = Printable(ShellWord((path.starts_with('-') ? "./" : "") + path));
  Print(absl::StrCat(spec.summary, ".\nWrote ", Printable(path),
                     ". Read it, and then:\n  verbatim data show ", word, "\n  verbatim run ", word,
                     "\n"));
  return absl::OkStatus();
}

}  // namespace verbatim
