#include "pipeline/team/pmi_server.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace verbatim {
namespace {

template <typename... Parts>
PmiServer::Answer Reply(const Parts&... parts) {
  return {PmiServer::Effect::kReply, absl::StrCat("cmd=", parts..., "\n")};
}

}  // namespace

PmiServer::PmiServer(std::string job, int size) : job_(std::move(job)), size_(size) {
  // From node 0 on, one node with all the ranks.
  values_["PMI_process_mapping"] = absl::StrCat("(vector,(0,1,", size, "))");
}

PmiServer::Answer PmiServer::Handle(std::string_view line) {
  std::map<std::string_view, std::string_view> words;
  for (const std::string_view word : absl::StrSplit(line, ' ', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(word, absl::MaxSplits('=', 1));
    words.insert(pair);
  }
  const std::string_view command = words["cmd"];
  if (command == "init") return Reply("response_to_init pmi_version=1 pmi_subversion=1 rc=0");
  if (command == "get_maxes") {
    return Reply("maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024");
  }
  if (command == "get_appnum") return Reply("appnum rc=0 appnum=0");
  if (command == "get_universe_size") return Reply("universe_size rc=0 size=", size_);
  if (command == "get_my_kvsname") return Reply("my_kvsname rc=0 kvsname=", job_);
  if (command == "put") {
    values_[std::string(words["key"])] = words["value"];
    return Reply("put_result rc=0");
  }
  if (command == "get") {
    const auto found = values_.find(words["key"]);
    if (found == values_.end()) return Reply("get_result rc=1 msg=no_such_key");
    return Reply("get_result rc=0 value=", found->second);
  }
  if (command == "barrier_in") {
    if (++at_barrier_ < size_) return {Effect::kWait, ""};
    at_barrier_ = 0;
    return {Effect::kReplyToAll, "cmd=barrier_out rc=0\n"};
  }
  if (command == "finalize") return {Effect::kFinalized, "cmd=finalize_ack rc=0\n"};
  return {command == "abort" ? Effect::kAborted : Effect::kUnknown, ""};
}

}  // namespace verbatim
