// What else changes when --set changes the data or how it is read. A spec's hashes describe its
// data as it was, and would otherwise make the run one on the old data, or an error.
#ifndef VERBATIM_PIPELINE_SPEC_DATA_OVERRIDES_H_
#define VERBATIM_PIPELINE_SPEC_DATA_OVERRIDES_H_

#include <set>
#include <string>

#include "data/data.pb.h"

namespace verbatim {

class DataOverrides {
 public:
  // After each override. `path` is the field that it set, and `before` the data as it found it.
  void Note(const std::string& path, const Data& before, Data& data);
  // After the last.
  void Finish(Data& data) const;

 private:
  std::set<std::string> given_;  // What the user has set stays.
  std::set<int> changed_sources_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_SPEC_DATA_OVERRIDES_H_
