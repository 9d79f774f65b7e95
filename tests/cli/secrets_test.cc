// The password and the token of a data URL go to its server and nowhere else.

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/io/test_server.h"
#include "base/io/test_support.h"
#include "base/sha256.h"
#include "gtest/gtest.h"
#include "pipeline/run/stored_runs.h"
#include "pipeline/store/store.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

class SecretsTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    setenv("VERBATIM_OFFLINE", "0", 1);
    std::string text;
    for (int i = 0; i < 60; ++i) absl::StrAppend(&text, i, " and ", i * i, "\n");
    server_.SetFile("/a.txt?token=s3cret", text);
    Write("private.textproto",
          Edited(std::string(kTinySpec), "[verbatim.generated_text] { context: 8 characters: 500 }",
                 absl::StrCat("[verbatim.text] { context: 8 } source { file { name: 'a.txt' ",
                              "sha256: '", Sha256(text), "' url: '", Url("a.txt"), "' } }")));
  }

  std::string Url(const std::string& file) const {
    return absl::StrCat("http://ada:s3cret@127.0.0.1:", server_.port(), "/", file, "?token=s3cret");
  }

  static void ExpectSilent(const std::string& arguments, int status = 0) {
    const Finished done = Shell("verbatim " + arguments, status);
    EXPECT_FALSE(Has(done.out + done.err, "s3cret")) << arguments;
  }

  TestServer server_;
};

TEST_F(SecretsTest, ReachNoOutput) {
  const std::string other = " --set 'data.source[0].file[0].url=" + Url("b.txt") + "'";
  const std::string grid =
      " --grid 'data.source[0].file[0].url=" + Url("a.txt") + "," + Url("b.txt") + "'";
  ExpectSilent("run private.textproto --json" + other, 2);
  ExpectSilent("run private.textproto --json --set 'data.nothing=" + Url("a.txt") + "'", 2);
  ExpectSilent("run --json '" + Url("a.txt") + "'", 2);
  ExpectSilent("run private.textproto --out made/run");
  EXPECT_TRUE(Has(server_.requests().back().head, "Authorization: Basic"));
  ExpectSilent("export private.textproto --out made/");
  ExpectSilent("pin private.textproto --pins made/pins");
  ExpectSilent("show private.textproto --spec");
  ExpectSilent("cite private.textproto --force" + other);
  ExpectSilent("sample private.textproto --set seed=9" + other, 1);
  ExpectSilent("diff private.textproto private.textproto --set seed=9" + other, 1);
  ExpectSilent("sweep private.textproto" + grid);
  ExpectSilent("export private.textproto --out made/" + grid);
  ExpectSilent("report private.textproto --out made/report" + grid);
  EXPECT_EQ(Shell("grep -rl s3cret made", 1).out, "");
  EXPECT_TRUE(Has(Read("made/run/spec.textproto"), "/a.txt#secrets-removed"));
  EXPECT_TRUE(Has(Shell("verbatim verify made/*.tar").out, "VERIFIED"));
}

TEST_F(SecretsTest, ReachNeitherACheckpointNorAStoredResult) {
  for (const std::string flags : {"--stop_after 3", ""}) {
    Shell("verbatim run private.textproto " + flags);
    StoreOptions options;
    options.directory = "store";
    Store store = Must(Store::Open(options));
    const std::string stored = Must(FindRuns(store, "")).at(0).SerializeAsString();
    EXPECT_TRUE(Has(stored, "/a.txt"));
    EXPECT_FALSE(Has(stored, "s3cret")) << flags;
  }
}

TEST_F(SecretsTest, MakeACitationSayThatTheDataIsNotPublic) {
  Shell("verbatim run private.textproto && verbatim export private.textproto --out run.tar");
  for (const std::string cited : {"private.textproto", "run.tar"}) {
    EXPECT_EQ(Field(Shell("verbatim cite --force --json " + cited).out, "data_is_public"), "false");
  }
}

}  // namespace
}  // namespace verbatim
