#include "pipeline/run/own_sources.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/code_digest.h"
#include "base/extension.h"
#include "base/status.h"

namespace verbatim {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// `block` is the spec's model or data.
absl::Status Fill(Message& block, bool require) {
  const std::string name = ChosenExtension(block);
  const absl::StatusOr<std::string> own = CodeDigest(absl::StrCat("sources of ", name));
  if (!own.ok()) return absl::OkStatus();
  const FieldDescriptor* extension = block.GetReflection()->FindKnownExtensionByName(name);
  Message& config = *block.GetReflection()->MutableMessage(&block, extension);
  const FieldDescriptor* field = config.GetDescriptor()->FindFieldByName("sources_sha256");
  if (field == nullptr || field->is_repeated() || field->type() != FieldDescriptor::TYPE_STRING) {
    return BadInput("the id must cover the sources of [", name, "]; give ", config.GetTypeName(),
                    " the field `optional string sources_sha256`");
  }
  const std::string named = config.GetReflection()->GetString(config, field);
  if (named.empty()) {
    config.GetReflection()->SetString(&config, field, *own);
  } else if (require && named != *own) {
    return BadInput("[", name, "].sources_sha256 is ", named, ", but this program's sources have ",
                    *own, "; build the commit that was cited, or remove that field for a new id");
  }
  return absl::OkStatus();
}

absl::Status FillBoth(Experiment& spec, bool require) {
  VERBATIM_RETURN_IF_ERROR(Fill(*spec.mutable_model(), require));
  return Fill(*spec.mutable_data(), require);
}

}  // namespace

absl::Status NameOwnSources(Experiment& spec) { return FillBoth(spec, /*require=*/false); }

absl::Status RequireOwnSources(Experiment& spec) { return FillBoth(spec, /*require=*/true); }

}  // namespace verbatim
