#include "pipeline/spec/identity.h"

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "pipeline/spec/test_spec.h"

namespace verbatim {
namespace {

std::string Id(std::vector<std::string> overrides = {}) {
  // An override of the data drops the digest, which only decoding would bring back.
  if (!overrides.empty() && !overrides.back().starts_with("data.records_sha256"))
    overrides.push_back("data.records_sha256=" + TestSpec().data().records_sha256());
  return ExperimentId(TestSpec(overrides));
}

// Papers cite ids. Whatever makes this test fail is wrong, and the test is right.
TEST(IdentityTest, EncodingAndIdsAreFrozen) {
  EXPECT_EQ(CanonicalEncoding(TestSpec()), R"(verbatim id 1
data.[verbatim.generated_text].characters=100
data.[verbatim.generated_text].context=4
data.[verbatim.generated_text]={}
data.records_sha256="abababababababababababababababababababababababababababababababab"
model.[verbatim.gpt].heads=2
model.[verbatim.gpt].layers=1
model.[verbatim.gpt].positions=4
model.[verbatim.gpt].width=8
model.[verbatim.gpt]={}
optimizer.adamw={}
optimizer.learning_rate=0x3fe0000000000000
seed=1
training.batch_size=2
training.epochs=2
training.steps_per_epoch=2
)");
  EXPECT_EQ(Id(), "8e288d7b417aab0f128ca2cf1054755851859f8a13317e819182544e1300e8d3");
  EXPECT_EQ(Id({"data.text={context: 4 replace_non_ascii: true}", "seed=18446744073709551615",
                "optimizer.schedule=COSINE_BY_EPOCH", "validation.sample_size=3"}),
            "6ec0f9abb4965abbaaf134d6c176d31654d18717b9090e7a9b6deca159a957f4");
}

TEST(IdentityTest, IgnoresWhatCannotChangeTheResult) {
  EXPECT_EQ(Id({"name=x", "description=y", "data.credit=z", "target={metric: 'loss' at_most: 1}",
                "data.source={file {name: 'a' url: 'b' sha256: '" + std::string(64, '0') + "'}}",
                "split_seed=42", "validation={}", "optimizer.adamw.beta1=0.90",
                "optimizer.clip_norm=-0.0", "optimizer.schedule=CONSTANT"}),
            Id());
  Experiment negative_zero = TestSpec();
  negative_zero.mutable_optimizer()->mutable_adamw()->set_beta1(-0.0);
  EXPECT_EQ(ExperimentId(negative_zero), Id({"optimizer.adamw.beta1=0"}));
}

TEST(IdentityTest, CountsEveryBit) {
  std::set<std::string> ids = {Id({"seed=0"}), Id({"optimizer.learning_rate=0.5000000000000001"}),
                               Id({"validation.every_epochs=2"}), Id({"split_seed=0"}),
                               Id({"data.records_sha256=" + std::string(64, 'c')})};
  for (int bit = 0; bit < 64; ++bit) ids.insert(Id({absl::StrCat("seed=", uint64_t{1} << bit)}));
  EXPECT_EQ(ids.size(), 69U);
}

}  // namespace
}  // namespace verbatim
