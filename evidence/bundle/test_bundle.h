// A small valid bundle, and the means to make bad ones of it.
#ifndef VERBATIM_EVIDENCE_BUNDLE_TEST_BUNDLE_H_
#define VERBATIM_EVIDENCE_BUNDLE_TEST_BUNDLE_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "evidence/bundle/bundle.h"
#include "evidence/bundle/tar.h"
#include "pipeline/run/manifest.h"
#include "pipeline/spec/identity.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {

inline BundleContent TestContent() {
  BundleContent content;
  content.metrics_csv = "metrics";
  content.weights = "weights";
  content.checkpoint_steps = {2};
  content.read_checkpoint = [](int64_t step) { return absl::StrCat("state ", step); };
  RunInfo& run = content.run;
  *run.mutable_spec() = WithDefaults(TestSpec());
  run.set_id(ExperimentId(run.spec()));
  run.set_result(ResultHash(Sha256(content.metrics_csv), Sha256(content.weights)));
  run.set_steps_done(4);
  run.set_total_steps(4);
  run.set_steps_per_epoch(2);
  run.mutable_provenance()->set_commit("c0ffee");
  run.mutable_timing()->set_step_ms(0.25);
  for (int number = 1; number <= 4; ++number) {
    StepRecord& step = *run.mutable_curve()->add_step();
    step.set_number(number);
    step.set_loss(0.1F);
    step.set_grad_norm(1);
  }
  return content;
}

using TarFiles = std::vector<std::pair<std::string, std::string>>;

// All but SHA256SUMS.
inline TarFiles Unpack(const std::string& path) {
  TarFiles files;
  ABSL_CHECK_OK(ReadTar(path, [&](std::string_view name, uint64_t) -> ByteSink {
    if (name == "SHA256SUMS") return nullptr;
    return [text = &files.emplace_back(name, "").second](std::string_view piece) {
      text->append(piece);
      return absl::OkStatus();
    };
  }));
  return files;
}

// Adds the right SHA256SUMS, as a forger would.
inline std::string Pack(const TarFiles& files) {
  std::string bytes;
  TarWriter tar([&](std::string_view piece) {
    bytes.append(piece);
    return absl::OkStatus();
  });
  for (const auto& [name, text] : files) ABSL_CHECK_OK(tar.Add(name, text));
  std::string sums;
  for (const auto& [name, text] : std::map(files.begin(), files.end())) {
    absl::StrAppend(&sums, Sha256(text), "  ", name, "\n");
  }
  ABSL_CHECK_OK(tar.Add("SHA256SUMS", sums));
  ABSL_CHECK_OK(tar.Finish());
  return bytes;
}

}  // namespace verbatim

#endif  // VERBATIM_EVIDENCE_BUNDLE_TEST_BUNDLE_H_
