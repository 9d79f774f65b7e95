#include "pipeline/run/code_key.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/code_digest.h"
#include "base/extension.h"
#include "base/sha256.h"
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

constexpr auto kReleased = std::to_array<ReleasedPart>({
#include "pipeline/run/released_code.inc"
});

absl::StatusOr<std::string> KeyOf(std::string_view part) {
  VERBATIM_ASSIGN_OR_RETURN(std::string digest, CodeDigest(part));
  const auto* released = std::ranges::find(kReleased, part, &ReleasedPart::part);
  return released != kReleased.end() && released->now == digest ? std::string(released->first)
                                                                : digest;
}

}  // namespace

absl::Status NameOwnSources(Experiment& spec) { return FillBoth(spec, /*require=*/false); }

absl::Status RequireOwnSources(Experiment& spec) { return FillBoth(spec, /*require=*/true); }

std::span<const ReleasedPart> ReleasedParts() { return kReleased; }

absl::StatusOr<std::string> CodeOf(const Experiment& spec) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string core, KeyOf("core"));
  VERBATIM_ASSIGN_OR_RETURN(const std::string model, KeyOf(ChosenExtension(spec.model())));
  VERBATIM_ASSIGN_OR_RETURN(const std::string reader, KeyOf(ChosenExtension(spec.data())));
  return Sha256(
      absl::StrCat("verbatim code 1\ncore ", core, "\nmodel ", model, "\nreader ", reader, "\n"));
}

}  // namespace verbatim
