// The launcher's side of PMI-1, the protocol by which MPICH's ranks find each other as they start:
// a table of keys and values, and a barrier. It speaks lines such as "cmd=get kvsname=K key=A".
#ifndef VERBATIM_PIPELINE_TEAM_PMI_SERVER_H_
#define VERBATIM_PIPELINE_TEAM_PMI_SERVER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace verbatim {

class PmiServer {
 public:
  enum class Effect : uint8_t { kReply, kReplyToAll, kWait, kFinalized, kAborted, kUnknown };

  struct Answer {
    Effect effect = Effect::kReply;
    std::string line;  // With its line break.
  };

  // For `size` ranks on this host. No other job on it may have the name `job`.
  PmiServer(std::string job, int size);

  Answer Handle(std::string_view line);

 private:
  std::string job_;
  int size_;
  int at_barrier_ = 0;
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_TEAM_PMI_SERVER_H_
