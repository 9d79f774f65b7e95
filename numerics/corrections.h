// The wrong results that a release has mended. Kernels compute only the right one. An id does not
// know which ops will run, so a spec of an earlier `numerics_revision` keeps its id and its bits
// unless it reaches a corrected case, and there it stops.
#ifndef VERBATIM_NUMERICS_CORRECTIONS_H_
#define VERBATIM_NUMERICS_CORRECTIONS_H_

#include <stdexcept>
#include <string_view>

namespace verbatim::numerics {

inline constexpr int kNewestRevision = 2;

struct Correction {
  int revision;  // The first that has it.
  std::string_view fault;
  std::string_view last_commit;  // The last release that still computes the fault.
};

inline constexpr Correction kNearestUpsamplingGradient = {
    2, "the gradient of nearest upsampling went to the wrong pixels for some sizes", "f10ca14"};

inline constexpr Correction kVarianceOfTooFewValues = {
    2, "the variance of fewer values than its correction was negative or zero", "f10ca14"};

// Its message says what was corrected, and what to do.
class CorrectedCase : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The revision that this thread's spec names. Outside any it is the newest.
class RevisionScope {
 public:
  explicit RevisionScope(int revision);
  ~RevisionScope();
  RevisionScope(const RevisionScope&) = delete;
  RevisionScope& operator=(const RevisionScope&) = delete;

 private:
  int outer_;
};

int CurrentRevision();

// Whether this thread's revision is from before the correction. A kernel then calls Refuse() if its
// arguments are among those that the fault touched.
bool Predates(const Correction& correction);
[[noreturn]] void Refuse(const Correction& correction);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_CORRECTIONS_H_
