// No command writes over a user's file, and each replaces its own earlier output.

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/cli/program.h"

namespace verbatim {
namespace {

using OutputsTest = ProgramTest;

struct Case {
  std::string command;
  std::string path;
  std::string users;  // A shell command that prints a file of the same format.
};

TEST_F(OutputsTest, ReplaceOnlyAnEarlierOutputOfTheirKind) {
  const std::string images = " micro_diffusion_32px_mini --set training.steps=1 ";
  Shell("verbatim run tiny.textproto && verbatim run" + images);
  const std::string run = "run tiny.textproto --out out";
  const std::vector<Case> cases = {
      {"run tiny.textproto --timeline out/t", "t", R"(echo '{"traceEvents": []}')"},
      {run, "model.safetensors", "echo weights"},
      {run, "metrics.csv", "echo step,loss"},
      {run, "results.json", R"(printf '{\n  "format": 1\n}')"},
      {run, "spec.textproto", "cat tiny.textproto"},
      {run, "manifest.sha256", "sha256sum tiny.textproto tiny.textproto"},
      {"eval tiny.textproto --out out/p", "p", "echo example,label"},
      {"export tiny.textproto --out out/b", "b", "tar c tiny.textproto"},
      {"export tiny.textproto --seeds 1 --out out/s", "s", "echo \"base: 'tiny.textproto'\""},
      {"cite tiny.textproto --seeds 1 --force --out out/s", "s", "cat tiny.textproto"},
      {"report tiny.textproto --tokens 0 --out out", "report.html", "echo '<!doctype html>'"},
      {"report tiny.textproto --tokens 0 --out out/p.html", "p.html", "echo '<!doctype html>'"},
      {"report tiny.textproto --out out/f.svg", "f.svg", "echo '<svg width=\"500\"/>'"},
      {"sample" + images + "--images 1 --out out/g", "g", R"(printf '\211PNG\r\n\032\n%40s')"},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.command + ", " + one.path);
    const std::string path = "out/" + one.path;
    const std::string command = "verbatim " + one.command;
    Shell("rm -rf out && mkdir out && " + one.users + " >" + path);
    const std::string before = Read(path);
    EXPECT_TRUE(Has(Shell(command, 2).err, path + " exists"));
    EXPECT_EQ(Read(path), before);
    EXPECT_EQ(Shell("ls -A out").out, one.path + "\n");

    Write(path, "");
    Shell(command);
    EXPECT_NE(Read(path), "");
    Shell(command);
  }
}

TEST_F(OutputsTest, ThatTheUserHasEditedAreKept) {
  const std::string run = "verbatim run tiny.textproto --out out";
  for (const char* edit :
       {"sed -i 's/^seed: 1/seed: 2/' out/spec.textproto", "echo '# mine' >>out/spec.textproto",
        "echo mine >out/model.safetensors"}) {
    Shell("rm -rf out && " + run + " && " + edit);
    EXPECT_TRUE(Has(Shell(run, 2).err, "or was edited"));
  }
  const std::string eval = "verbatim eval tiny.textproto --out p";
  Shell(eval + " && sed -i '1s/$/,notes/' p");
  Shell(eval, 2);
}

TEST_F(OutputsTest, OfAFinishedRunAreNotReplacedByAnUnfinishedOne) {
  Shell("verbatim run tiny.textproto --out out");
  Shell("verbatim run tiny.textproto --out out --set seed=2 --stop_after 1", 1);
  Shell("cd out && sha256sum -c manifest.sha256");
  Shell("verbatim run tiny.textproto --out out --set seed=2");
}

TEST_F(OutputsTest, ThatCouldNotBeWrittenAreNotAnnounced) {
  Shell("verbatim run tiny.textproto");
  // A limit on the size of files acts as a full disk.
  const std::string run = "ulimit -f 8; verbatim run tiny.textproto --out full";
  EXPECT_FALSE(Has(Shell(run, 1).out, "in full"));
  EXPECT_EQ(Field(Shell(run + " --json", 1).out, "out"), "null");
}

}  // namespace
}  // namespace verbatim
