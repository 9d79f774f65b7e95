#include "pipeline/energy/power_limits.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace verbatim::energy {
namespace {

absl::Status Restore(const Gpu& gpu, uint32_t milliwatts) {
  if (gpu.Limit().value_or(0) == milliwatts) return absl::OkStatus();
  absl::Status status = gpu.SetLimit(milliwatts);
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(status.message(), "; to put it back: nvidia-smi -i ",
                                      gpu.uuid(), " -pl ", milliwatts / 1e3)};
}

absl::Status RestoreNamed(const std::string& limit) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(limit, '=');
  uint32_t milliwatts = 0;
  if (!parts.first.starts_with("GPU-") || !absl::SimpleAtoi(parts.second, &milliwatts)) {
    return BadInput(kGuardArgument, " is for the program's own use");
  }
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<Gpu> gpus, Gpu::Visible({.visible = parts.first}));
  return Restore(gpus.front(), milliwatts);
}

}  // namespace

absl::StatusOr<std::unique_ptr<PowerLimits>> PowerLimits::Take(std::vector<Gpu> gpus,
                                                               const std::string& guard_program,
                                                               Warning warn) {
  std::unique_ptr<PowerLimits> limits(new PowerLimits(std::move(gpus), std::move(warn)));
  VERBATIM_ASSIGN_OR_RETURN(limits->range_, limits->gpus_.front().LimitRange());
  for (const Gpu& gpu : limits->gpus_) {
    VERBATIM_ASSIGN_OR_RETURN(const auto range, gpu.LimitRange());
    if (range != limits->range_) {
      return BadInput(gpu.name(), " has another range of power limits than gpu0; choose GPUs of ",
                      "one kind with CUDA_VISIBLE_DEVICES");
    }
    VERBATIM_RETURN_IF_ERROR(limits->Lock(gpu));
    VERBATIM_ASSIGN_OR_RETURN(const uint32_t original, gpu.Limit());
    limits->originals_.push_back(original);
  }
  if (!guard_program.empty()) VERBATIM_RETURN_IF_ERROR(limits->StartGuard(guard_program));
  return limits;
}

PowerLimits::~PowerLimits() {
  for (size_t i = 0; i < originals_.size(); ++i) {
    const absl::Status status = Restore(gpus_[i], originals_[i]);
    if (!status.ok() && warn_) warn_(status.message());
  }
  if (guard_ == 0) return;
  kill(guard_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(guard_, nullptr, 0));
}

absl::Status PowerLimits::Set(int watts) {
  for (const Gpu& gpu : gpus_) {
    const absl::Status status = gpu.SetLimit(watts * 1000);
    if (absl::IsPermissionDenied(status)) {
      return {status.code(), absl::StrCat(status.message(), "; it takes root or CAP_SYS_ADMIN")};
    }
    VERBATIM_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

// A second run would take the first one's limit for the original.
absl::Status PowerLimits::Lock(const Gpu& gpu) {
  VERBATIM_ASSIGN_OR_RETURN(const std::string cache, UserCacheDirectory());
  VERBATIM_RETURN_IF_ERROR(MakeDirectories(cache + "/gpus"));
  const std::string path = absl::StrCat(cache, "/gpus/", gpu.uuid(), ".lock");
  // The guard inherits it, and so holds it until the limit is back.
  const FileDescriptor& file = locks_.emplace_back(open(path.c_str(), O_RDWR | O_CREAT, 0600));
  if (file.valid() && flock(file.get(), LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno != EWOULDBLOCK) return FileError(errno, "lock", path);
  return absl::FailedPreconditionError(
      absl::StrCat("another run controls the power limit of ", gpu.name(),
                   "; wait for it, or choose another GPU with CUDA_VISIBLE_DEVICES"));
}

absl::Status PowerLimits::StartGuard(const std::string& program) {
  constexpr std::string_view kFailure = "cannot start the guard of the power limit";
  std::vector<std::string> words = {"verbatim", std::string(kGuardArgument)};
  for (size_t i = 0; i < gpus_.size(); ++i) {
    words.push_back(absl::StrCat(gpus_[i].uuid(), "=", originals_[i]));
  }
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, kFailure);
  const FileDescriptor far_end(ends[0]);
  lifeline_ = FileDescriptor(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, far_end.get(), STDIN_FILENO);
  // What is sent to this process's group or terminal must not end the guard too.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  pid_t guard = 0;
  const int error = posix_spawn(&guard, program.c_str(), &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return absl::ErrnoToStatus(error, kFailure);
  guard_ = guard;
  return absl::OkStatus();
}

absl::Status GuardPowerLimits(std::span<const std::string> limits) {
  prctl(PR_SET_NAME, "power guard");
  for (char byte = 0; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) > 0;) {
  }
  absl::Status status;
  for (const std::string& limit : limits) status.Update(RestoreNamed(limit));
  return status;
}

}  // namespace verbatim::energy
