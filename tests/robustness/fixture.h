#ifndef VERBATIM_TESTS_ROBUSTNESS_FIXTURE_H_
#define VERBATIM_TESTS_ROBUSTNESS_FIXTURE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/io/test_support.h"
#include "base/sha256.h"
#include "numerics/runtime.h"
#include "pipeline/run/manifest.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/spec.h"
#include "pipeline/store/maintenance.h"
#include "pipeline/store/store.h"

namespace verbatim {

// The mini of nanogpt_12m, which has dropout, and its unbroken run.
class MiniRunTest : public testing::Test {
 protected:
  explicit MiniRunTest(const std::vector<std::string>& overrides = {}) {
    options_.fetch.data_directory = NewTestDirectory();
    numerics::SetThreads(1);  // For fork().
    const std::string path = "experiments/nanogpt_12m_mini.textproto";
    spec_ = Must(ParseSpec(Slurp(path), path, overrides));
    unbroken_ = Must(TryRun()).run;
    directory_ = NewTestDirectory();
  }

  Store OpenStore() { return Must(TryOpenStore()); }

  absl::StatusOr<RunOutcome> TryRun() {
    absl::StatusOr<Store> store = TryOpenStore();
    if (!store.ok()) return store.status();
    return RunExperiment(spec_, *store, options_);
  }

  bool IsUnbroken(const RunInfo& run) const {
    return run.result() == unbroken_.result() && run.state() == unbroken_.state() &&
           run.curve().SerializeAsString() == unbroken_.curve().SerializeAsString();
  }

  // Hashes the outputs anew, so that a right result cannot vouch for wrong files.
  void ExpectRight(const RunOutcome& outcome) const {
    EXPECT_TRUE(IsUnbroken(outcome.run));
    EXPECT_EQ(ResultHash(Sha256(outcome.files.metrics_csv), Sha256(outcome.files.weights)),
              unbroken_.result());
    EXPECT_THAT(outcome.conflicting_results, testing::IsEmpty());
  }

  void ExpectSoundStore() {
    const CheckReport report = Must(CheckStore(OpenStore().local(), /*repair=*/false));
    EXPECT_THAT(report.damage, testing::IsEmpty());
    EXPECT_THAT(report.conflicts, testing::IsEmpty());
  }

  std::string directory_ = NewTestDirectory();
  std::vector<std::string> warnings_;
  Experiment spec_;
  RunOptions options_;
  RunInfo unbroken_;

 private:
  absl::StatusOr<Store> TryOpenStore() {
    return Store::Open(
        {directory_, {}, [this](std::string_view message) { warnings_.emplace_back(message); }});
  }
};

}  // namespace verbatim

#endif  // VERBATIM_TESTS_ROBUSTNESS_FIXTURE_H_
