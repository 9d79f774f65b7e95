#include "pipeline/cli/arguments.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace verbatim {
namespace {

constexpr auto kFlags = std::to_array<Flag>({
    {"against", "SETTING", "what a sweep's other settings are compared with (default: the first)"},
    {"band", "KIND", "over seeds: deviation (default), interval or range"},
    {"baseline", "RUN", "the bundle, pin, golden or experiment to set the runs against"},
    {"by", "UNIT", "plot by step or by epoch (default: epoch, if there are several)"},
    {"checkpoint_every", "STEPS", "how often to checkpoint (default: by time, at 1% of the run)"},
    {"checkpoints", "", "include the checkpoints that the store has"},
    {"data_dir", "DIR", "searched for data before any download (VERBATIM_DATA_DIR)"},
    {"device", "DEVICE", "cpu (default), cuda, cuda:N, or auto for a GPU if any"},
    {"dry_run", "", "say what would be done, and do nothing"},
    {"epochs", "N", "short for --set training.epochs=N; replaces training.steps"},
    {"eta", "WEIGHT", "of energy against time in the Zeus cost, from 0 to 1 (default: 0.5)"},
    {"file", "PATH", "score this new file or folder, prepared as the training data was"},
    {"force", "", "cite even a result from uncommitted or unknown code"},
    {"format", "FORMAT", "one of those named above"},
    {"from", "N", "plot from this step or epoch on"},
    {"grid", "FIELD=A,B", "sweep over these values; repeatable"},
    {"help", "", "print this"},
    {"jobs", "N", "train so many of a sweep's runs at once, sharing the threads (default: 1)"},
    {"images", "N", "how many images to draw (default: 16)"},
    {"json", "", "print a JSON object to a line"},
    {"keep_every", "STEPS", "keep the checkpoints at multiples of this step"},
    {"label", "COLUMN", "the column or array to predict"},
    {"last", "N", "take the mean of each run's last N validations (default: 1)"},
    {"log", "", "plot on a logarithmic scale"},
    {"log_every", "STEPS", "progress as JSON lines: this often, and at each validation"},
    {"max_cost", "JOULES", "a budget of Zeus cost for the whole run, such as 500kJ"},
    {"max_energy", "JOULES", "a budget of energy for the whole run, such as 500kJ or 2kWh"},
    {"max_power", "WATTS", "the price of time in the Zeus cost (default: the GPUs' highest limit)"},
    {"max_size", "SIZE", "evict the least recently used down to this size, such as 20G"},
    {"max_slowdown", "FACTOR", "what --power_goal slowdown allows (default: 1.1)"},
    {"max_time", "TIME", "a budget of time for the whole run, such as 90s, 30m or 1.5h"},
    {"metric", "NAME", "what tables and figures show, such as accuracy; repeatable"},
    {"models", "", "list the models instead, for --set model=NAME"},
    {"offline", "", "no download and no remote cache (VERBATIM_OFFLINE=1)"},
    {"out", "PATH", "where to write"},
    {"part", "I/N", "train only every Nth of a sweep's runs, from the Ith on"},
    {"pins", "DIR", "a directory of pins, besides those built in"},
    {"power_goal", "GOAL", "choose the GPUs' power limit for energy, time, cost or slowdown"},
    {"power_interval", "WATTS", "between the power limits that are tried (default: 25)"},
    {"power_limits", "W,W", "try these power limits instead of the whole range"},
    {"power_measure", "STEPS", "measure each power limit this long (default: 40)"},
    {"power_profile", "FILE", "Zeus's JSON of measurements: read if it exists, else written"},
    {"power_wait", "STEPS", "before the first power limit is tried (default: 1)"},
    {"power_warmup", "STEPS", "at each power limit before it is measured (default: 10)"},
    {"profile", "", "print the time, peak memory and energy of each phase and rank"},
    {"prompt", "TEXT", "the text to continue (default: a line break)"},
    {"remote", "URL", "a shared cache with Bazel's HTTP protocol (VERBATIM_REMOTE)"},
    {"remote_write", "", "also upload to the shared cache"},
    {"repair", "", "remove what is damaged, so that it is computed again"},
    {"rerun", "", "train from the start, whatever the store holds"},
    {"result", "HASH", "the result to expect, as cited"},
    {"seed", "N", "chooses the sample (default: 0); the run's seed is --set seed=N"},
    {"seeds", "LIST", "sweep over these seeds, such as 1-5 or 1,2,42"},
    {"set", "FIELD=VALUE", "change the spec, and so the id; repeatable"},
    {"shares", "A,B", "train on a process for each, with shards in this proportion; same bits"},
    {"spec", "", "print only the spec, with every default"},
    {"spellings", "KIND", "whether a table's \"a\" and \"A\" are merged or distinct"},
    {"split", "SPLIT", "validation (default), test or train"},
    {"steps", "N", "check only the first N steps"},
    {"stop_after", "STEPS", "checkpoint and stop once so many steps are done"},
    {"store", "DIR", "the cache of runs (VERBATIM_STORE; default: ~/.cache/verbatim/store)"},
    {"table", "NAME", "print only this one: settings, means, paired, target or runs"},
    {"temperature", "T", "0 takes the likeliest token; more is bolder (default: 0.8)"},
    {"tensorboard", "DIR", "write TensorBoard's event files there, as the run goes"},
    {"threads", "N", "changes no portable bit (default: the processors, shared out)"},
    {"timeline", "FILE", "write the phases of each rank as a trace that Perfetto opens"},
    {"tokens", "N", "the length of the sample (default: 500; in a report 300, or 0 for none)"},
    {"tolerance", "T", "how far a NATIVE run may deviate (default: the pin's, else 0.05)"},
    {"variant", "NAME:FIELD=VALUE", "a named change of the spec, or NAME for none; repeatable"},
    {"version", "", "print the commit, the toolchain and the instruction sets"},
    {"workers", "N", "train on N processes here, at most one for each shard; same bits"},
});

constexpr Flag kSpecOfInit = {"spec", "FILE", "the spec to write, which must not exist yet"};

}  // namespace

const Flag* FindFlag(std::string_view name, std::string_view command) {
  if (command == "init" && name == kSpecOfInit.name) return &kSpecOfInit;
  const auto* found = std::ranges::find(kFlags, name, &Flag::name);
  return found == kFlags.end() ? nullptr : found;
}

Arguments::Arguments(std::span<const std::string> arguments) {
  bool only_words = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view text = arguments[i];
    if (only_words || !text.starts_with('-') || text == "-") {
      if (words_.empty()) first_word_ = text;
      words_.emplace_back(text);
    } else if (text == "--") {
      only_words = true;
    } else {
      text.remove_prefix(text.starts_with("--") ? 2 : 1);
      const size_t equals = text.find('=');
      auto& [name, value] = flags_.emplace_back();
      name = text == "h" ? "help" : absl::StrReplaceAll(text.substr(0, equals), {{"-", "_"}});
      if (equals != std::string_view::npos) {
        value = text.substr(equals + 1);
      } else if (!ValueOf(name).empty() && i + 1 < arguments.size() &&
                 !arguments[i + 1].starts_with("--")) {
        value = arguments[++i];
      }
    }
  }
}

std::string_view Arguments::ValueOf(std::string_view name) const {
  const Flag* flag = FindFlag(name, first_word_);
  return flag == nullptr ? "" : flag->value;
}

absl::Status Arguments::Check(const std::vector<std::string_view>& allowed) const {
  for (const auto& [name, value] : flags_) {
    if (std::ranges::find(allowed, name) == allowed.end()) {
      return BadInput("no flag --", name, " here; there are --", absl::StrJoin(allowed, ", --"));
    }
    const std::string_view wanted = ValueOf(name);
    if (wanted.empty() && value) return BadInput("--", name, " takes no value");
    if (!wanted.empty() && value.value_or("").empty()) {
      return BadInput("--", name, " needs a value: --", name, " ", wanted);
    }
    if (!FindFlag(name)->help.ends_with("; repeatable") && All(name).size() > 1)
      return BadInput("--", name, " is given twice");
  }
  return absl::OkStatus();
}

bool Arguments::Has(std::string_view flag) const { return !All(flag).empty(); }

std::vector<std::string> Arguments::All(std::string_view flag) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : flags_) {
    if (name == flag) values.push_back(value.value_or(""));
  }
  return values;
}

std::string Arguments::Text(std::string_view flag, std::string_view otherwise) const {
  return Has(flag) ? All(flag).front() : std::string(otherwise);
}

absl::StatusOr<uint64_t> Arguments::Count(std::string_view flag, uint64_t otherwise, uint64_t least,
                                          uint64_t most) const {
  if (!Has(flag)) return otherwise;
  uint64_t count = 0;
  if (absl::SimpleAtoi(Text(flag), &count) && count >= least && count <= most) return count;
  return BadInput("--", flag, " takes a whole number from ", least, " to ", most, ", not ",
                  Text(flag));
}

absl::StatusOr<std::vector<int>> Arguments::Counts(std::string_view flag, int most) const {
  std::vector<int> counts;
  if (!Has(flag)) return counts;
  const std::string list = Text(flag);
  for (const std::string_view text : absl::StrSplit(list, ',')) {
    if (int& count = counts.emplace_back();
        !absl::SimpleAtoi(text, &count) || count < 1 || count > most) {
      return BadInput("--", flag, " takes whole numbers from 1 to ", most, " between commas, not ",
                      list);
    }
  }
  return counts;
}

absl::StatusOr<double> Arguments::Number(std::string_view flag, double otherwise, double least,
                                         double most) const {
  if (!Has(flag)) return otherwise;
  double number = 0;
  if (absl::SimpleAtod(Text(flag), &number) && number >= least && number <= most) return number;
  return BadInput("--", flag, " takes a number from ", least, " to ", most, ", not ", Text(flag));
}

absl::StatusOr<std::optional<double>> Arguments::Amount(std::string_view flag,
                                                        std::span<const Unit> units) const {
  if (!Has(flag)) return std::nullopt;
  const std::string text = Text(flag);
  std::string names;
  for (const Unit& unit : units) {
    absl::StrAppend(&names, names.empty() ? "" : ", ", unit.name);
    // A bare number is one of the first unit.
    double number = 0;
    if (!absl::SimpleAtod(absl::StripSuffix(text, unit.name), &number)) continue;
    if (number > 0 && std::isfinite(number * unit.size)) return number * unit.size;
  }
  return BadInput("--", flag, " takes a positive number and a unit (", names, "), not ", text);
}

absl::StatusOr<int64_t> Arguments::Steps(std::string_view flag) const {
  VERBATIM_ASSIGN_OR_RETURN(const uint64_t steps,
                            Count(flag, 0, 1, std::numeric_limits<int32_t>::max()));
  return static_cast<int64_t>(steps);
}

absl::StatusOr<uint64_t> Arguments::Bytes(std::string_view flag, uint64_t otherwise) const {
  if (!Has(flag)) return otherwise;
  const std::string upper = absl::AsciiStrToUpper(Text(flag));
  std::string_view text = upper;
  if (!absl::ConsumeSuffix(&text, "IB")) absl::ConsumeSuffix(&text, "B");
  // No unit gives npos, and so the power 0.
  const size_t power = text.empty() ? 0 : std::string_view("KMGT").find(text.back()) + 1;
  if (power > 0) text.remove_suffix(1);
  double size = 0;
  const bool parsed = absl::SimpleAtod(text, &size);
  size = std::ldexp(size, 10 * static_cast<int>(power));
  if (parsed && size >= 0 && size < 0x1p63) return static_cast<uint64_t>(size);
  return BadInput("--", flag, " takes a size such as 500M or 1.5G, not ", Text(flag));
}

}  // namespace verbatim
