// The file is a series of TFRecords: a length of 8 bytes, its checksum, an Event, and its checksum.
#include "analysis/tensorboard/event_log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "analysis/tensorboard/event.pb.h"
#include "base/status.h"
#include "base/text.h"

namespace verbatim::tensorboard {
namespace {

// Readers look for "tfevents" in a name. The usual time and host would give each segment its own
// file.
constexpr std::string_view kFileName = "events.out.tfevents.0.verbatim";
constexpr size_t kHeaderBytes = 12;
constexpr size_t kFramingBytes = 16;
constexpr size_t kChunkBytes = 1 << 20;  // Far more than a record has.

template <typename Number>
std::string Bytes(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string Checksum(std::string_view bytes) {
  return Bytes(std::rotr(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), 15) + 0xa282ead8U);
}

std::string Framed(std::string_view data) {
  const std::string length = Bytes<uint64_t>(data.size());
  return absl::StrCat(length, Checksum(length), data, Checksum(data));
}

// False unless `bytes` starts with a whole record.
bool TakeEvent(std::string_view& bytes, Event& event) {
  if (bytes.size() < kFramingBytes) return false;
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof(length));
  const std::string_view data = bytes.substr(kHeaderBytes, length);
  if (!bytes.starts_with(Framed(data)) || !event.ParseFromString(data)) return false;
  bytes.remove_prefix(kFramingBytes + data.size());
  return true;
}

Event EventOfNow() {
  Event event;
  event.set_wall_time(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
  return event;
}

Event EventOf(const StepRecord& step) {
  Event event = EventOfNow();
  event.set_step(step.number());
  const auto add = [&](std::string_view tag, double number) {
    Summary::Value& value = *event.mutable_summary()->add_value();
    value.set_tag(tag);
    value.set_simple_value(static_cast<float>(number));
  };
  add("train/loss", step.loss());
  add("train/grad_norm", step.grad_norm());
  for (const Metric& metric : step.validation()) add("validation/" + metric.name(), metric.value());
  return event;
}

}  // namespace

absl::StatusOr<CheckedRun> RunAndLog(Context& context, const NamedExperiment& experiment,
                                     RunOptions options, const std::string& directory) {
  if (directory.empty()) return Run(context, experiment, std::move(options));
  VERBATIM_ASSIGN_OR_RETURN(
      EventLog log, EventLog::Open(absl::StrCat(directory, "/", FileNameFor(experiment.spec.name()),
                                                "-", experiment.id.substr(0, 12))));
  absl::Status failure;
  const auto write = [&](const Curve& curve) {
    if (!failure.ok()) return;
    failure = log.CatchUp(curve);
    if (!failure.ok())
      context.Warn(
          absl::StrCat(failure.message(), "; the same command adds the missing events later"));
  };
  const auto observe = [&](const Trainer& trainer, const auto&... /*times*/) {
    write(trainer.curve());
    return absl::OkStatus();
  };
  AddObservers(observe, observe, options);
  VERBATIM_ASSIGN_OR_RETURN(CheckedRun run, Run(context, experiment, std::move(options)));
  write(run.outcome.run.curve());
  return run;
}

EventLog::EventLog(std::string path, FileDescriptor file)
    : path_(std::move(path)), file_(std::move(file)) {}

absl::StatusOr<EventLog> EventLog::Open(const std::string& directory) {
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(directory));
  std::string path = absl::StrCat(directory, "/", kFileName);
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.valid()) return FileError(errno, "write", path);
  return EventLog(std::move(path), std::move(file));
}

absl::Status EventLog::CatchUp(const Curve& curve) {
  if (curve.step().empty() || curve.step().rbegin()->number() <= last_step_)
    return absl::OkStatus();
  if (flock(file_.get(), LOCK_EX) != 0) return FileError(errno, "lock", path_);
  absl::Status status = ReadOn();
  if (status.ok()) status = Append(curve);
  flock(file_.get(), LOCK_UN);
  return status;
}

absl::Status EventLog::ReadOn() {
  const int64_t size = lseek(file_.get(), 0, SEEK_END);
  if (size < end_) end_ = last_step_ = 0;
  while (end_ < size) {
    std::string chunk(std::min<size_t>(size - end_, kChunkBytes), '\0');
    const ssize_t count = pread(file_.get(), chunk.data(), chunk.size(), end_);
    if (count < 0) return FileError(errno, "read", path_);
    std::string_view rest(chunk.data(), count);
    for (Event event; TakeEvent(rest, event);) last_step_ = event.step();
    if (std::ssize(rest) == count) {
      return ftruncate(file_.get(), end_) == 0 ? absl::OkStatus()
                                               : FileError(errno, "write", path_);
    }
    end_ += count - std::ssize(rest);
  }
  return absl::OkStatus();
}

absl::Status EventLog::Append(const Curve& curve) {
  std::string bytes;
  if (end_ == 0) {
    Event first = EventOfNow();
    first.set_file_version("brain.Event:2");
    bytes = Framed(first.SerializeAsString());
  }
  int64_t last = last_step_;
  for (auto step = std::ranges::upper_bound(curve.step(), last_step_, {}, &StepRecord::number);
       step != curve.step().end(); ++step) {
    bytes += Framed(EventOf(*step).SerializeAsString());
    last = step->number();
  }
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(file_.get(), &bytes[done], bytes.size() - done, end_ + static_cast<off_t>(done));
    if (count < 0) return FileError(errno, "write", path_);
    done += count;
  }
  end_ += std::ssize(bytes);
  last_step_ = last;
  return absl::OkStatus();
}

}  // namespace verbatim::tensorboard
