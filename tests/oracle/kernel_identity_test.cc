// No id stands for two versions of a kernel, whether that was corrected or is not Verbatim's.
#include <ATen/ops/isposinf.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/upsample_nearest2d.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/code_digest.h"
#include "base/io/test_support.h"
#include "base/registry.h"
#include "base/sha256.h"
#include "models/network.h"
#include "numerics/corrections.h"
#include "numerics/torch/op_call.h"
#include "pipeline/run/runner.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

int64_t rows = 0;
bool uses_own_kernel = false;

const bool kRegistered =
    numerics::RegisterPortableOps({{"isposinf", [](numerics::OpCall& call) { call.RunStock(); }}});

class Upsampler : public Network {
 public:
  Loss TrainingLoss(const Batch& /*batch*/) override {
    if (uses_own_kernel) at::isposinf(image_);
    return {at::upsample_nearest2d(image_, {224, 2}).square().sum(), 1};
  }
  void Evaluate(const Batch& batch, Tally& tally) override {
    tally.Add("loss", TrainingLoss(batch).sum.item<double>());
  }
  Metrics Summarize(const Tally& tally) const override { return {{"loss", tally.Total("loss")}}; }

 private:
  at::Tensor image_ = register_parameter("image", at::ones({1, 1, rows, 1}));
};

absl::StatusOr<RunOutcome> Train(int64_t from_rows, int revision, bool verifying = false) {
  rows = from_rows;
  Registry<ModelFamily>::Add(
      "verbatim.gpt", {[](const Model&, const DataShape&) {
        return absl::StatusOr<std::shared_ptr<Network>>(std::make_shared<Upsampler>());
      }});
  RegisterCodeDigest("verbatim.gpt", Sha256("upsampler"));
  Experiment spec = TestSpec({absl::StrCat("numerics_revision=", revision)});
  spec.mutable_data()->clear_records_sha256();
  Store store = Must(Store::Open({NewTestDirectory(), {}, nullptr}));
  RunOptions options;
  options.independent = verifying;
  return RunExperiment(spec, store, options);
}

TEST(CorrectionsTest, ASpecThatTheFaultNeverTouchedKeepsItsResult) {
  const RunInfo first = Must(Train(56, 1)).run;
  const RunInfo newest = Must(Train(56, numerics::kNewestRevision)).run;
  EXPECT_EQ(first.result(), newest.result());
  EXPECT_NE(first.id(), newest.id());
}

TEST(CorrectionsTest, ASpecThatItTouchedStopsAndNamesTheRevisionAndTheCommit) {
  for (const bool verifying : {false, true}) {
    EXPECT_THAT(Train(62, 1, verifying).status().ToString(),
                AllOf(HasSubstr("nearest upsampling"), HasSubstr("numerics_revision: 2"),
                      HasSubstr("f10ca14")));
  }
  EXPECT_TRUE(Must(Train(62, 2)).run.has_result());
}

TEST(CorrectionsTest, NoSpecNamesARevisionThatIsYetToCome) {
  const std::vector set = {absl::StrCat("numerics_revision=", numerics::kNewestRevision + 1)};
  EXPECT_THAT(ParseSpec(kTestSpec, "spec", set).status(),
              IsError(absl::StatusCode::kInvalidArgument, "numerics_revision"));
}

TEST(OwnKernelTest, RunsOnlyAsASourceOfTheModel) {
  uses_own_kernel = true;
  RegisterSource("another.model", __FILE__);
  EXPECT_THAT(Train(56, 1).status().ToString(),
              HasSubstr("kernel_identity_test.cc is not among the sources of [verbatim.gpt]"));
  RegisterSource("verbatim.gpt", __FILE__);
  EXPECT_TRUE(Must(Train(56, 1)).run.has_result());
}

}  // namespace
}  // namespace verbatim
