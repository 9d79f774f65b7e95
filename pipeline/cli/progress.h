// What training shows on stderr: a line for each epoch or validation and, on a terminal, a live
// bar; or else JSON.
#ifndef VERBATIM_PIPELINE_CLI_PROGRESS_H_
#define VERBATIM_PIPELINE_CLI_PROGRESS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "pipeline/report/curve.h"
#include "pipeline/run/runner.h"
#include "pipeline/train/trainer.h"

namespace verbatim {

class Progress {
 public:
  // `stop_after` and `log_every` are 0 for none.
  Progress(std::string name, int64_t stop_after, int64_t log_every)
      : name_(std::move(name)), stop_after_(stop_after), log_every_(log_every) {}

  // Makes `options` call Start and Step. This object must outlive the run.
  void Watch(RunOptions& options);

  void Start(const Trainer& trainer) const;
  void Step(const Trainer& trainer, const StepTimes& times);

 private:
  int64_t LastStep(const Trainer& trainer) const;
  double SecondsLeft(const Trainer& trainer) const;
  void SayLosses(const Trainer& trainer, const StepTimes& times);
  void DrawBar(const Trainer& trainer) const;
  void LogJson(const Trainer& trainer);

  std::string name_;
  int64_t stop_after_;
  int64_t log_every_;
  int64_t steps_seen_ = 0;
  double recent_step_ms_ = 0;
  double validation_ms_ = 0;  // Of all the steps seen.
  int64_t unlogged_steps_ = 0;
  double unlogged_ms_ = 0;
  int64_t said_step_ = 0;  // Of the last line of losses.
  bool overfitting_ = false;
};

void WarnOfOverfit(const std::string& name, const EpochSummary& epoch);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_CLI_PROGRESS_H_
