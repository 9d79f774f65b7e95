#include "numerics/corrections.h"

#include <string>
#include <utility>

namespace verbatim::numerics {
namespace {

thread_local int current_revision = kNewestRevision;

}  // namespace

RevisionScope::RevisionScope(int revision) : outer_(std::exchange(current_revision, revision)) {}

RevisionScope::~RevisionScope() { current_revision = outer_; }

int CurrentRevision() { return current_revision; }

bool Predates(const Correction& correction) { return current_revision < correction.revision; }

void Refuse(const Correction& correction) {
  throw CorrectedCase(
      "this spec meets a fault that has been corrected: " + std::string(correction.fault) +
      ". Write numerics_revision: " + std::to_string(correction.revision) +
      " in it for the right result, under a new id. Commit " + std::string(correction.last_commit) +
      " still reproduces the old one");
}

}  // namespace verbatim::numerics
