#include "python/op_trace.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/hash2/xxhash.hpp>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "python/digest.h"

namespace verbatim::python {
namespace {

struct Trace {
  OnDifference on_difference = nullptr;
  int main_file = -1;
  int others_file = -1;
  std::vector<uint64_t> others;  // Sorted.
  std::atomic<bool> ended = false;
  std::atomic<bool> others_differ = false;
};

Trace* trace = nullptr;
thread_local bool is_main_thread = false;

// Without its files the check would pass whatever happened, and an op's observer cannot throw.
void RequireFile(bool works) {
  if (works) return;
  std::perror("verbatim_torch: cannot keep the trace of ops; set TMPDIR to a disk with room");
  std::_Exit(2);
}

template <typename T>
uint64_t Hash(std::span<const T> items, uint64_t seed = 0) {
  boost::hash2::xxhash_64 hash(seed);
  hash.update(items.data(), items.size_bytes());
  return hash.result();
}

uint64_t Hash(std::string_view text) { return Hash(std::span(text)); }

std::string Describe(const c10::IValue& value) {
  if (value.isTensor()) {
    const at::Tensor& tensor = value.toTensor();
    return HasValues(tensor)
               ? c10::str("a ", tensor.scalar_type(), " tensor of shape ", tensor.sizes())
               : "a tensor";
  }
  // Others, such as a generator, would show their address.
  return value.isScalar() || value.isString() ? c10::str(value) : value.tagKind();
}

// The arguments or the results of one call.
class Event {
 public:
  Event(const c10::OperatorHandle& op, bool of_results, c10::ArrayRef<const c10::IValue> values)
      : op_(op), of_results_(of_results) {
    const c10::FunctionSchema& schema = op.schema();
    // A slice of a whole dataset would cost the whole, so a view's values count when they are used.
    reads_values_ = IsFromOutside() || schema.is_mutable() || schema.returns().empty() ||
                    schema.returns()[0].alias_info() == nullptr;
    for (size_t i = 0; i < values.size(); ++i) Add(i, values[i]);
    words_[0] = Hash(c10::str(op.operator_name(), of_results, words_.size()));
  }

  std::span<const uint64_t> words() const { return words_; }

  std::string Difference(size_t word) const {
    const std::string& name = op_.schema().name();
    if (word == 0) return "this run calls " + name + " where the first did something else";
    const auto& [index, value] = values_[word - 1];
    if (IsFromOutside()) return Describe(value) + " is made of other values";
    if (!of_results_) {
      return c10::str("the argument `", op_.schema().arguments()[index].name(), "` of ", name,
                      " differs; it is ", Describe(value));
    }
    return c10::str("the result of ", name, ", ", Describe(value), ", differs ",
                    op_.hasTag(at::Tag::nondeterministic_seeded) || name == "aten::dropout"
                        ? "because the random generator has another seed or state"
                        : "although its arguments are equal; please report this to Verbatim");
  }

  std::string Novelty() const {
    return IsFromOutside() ? Difference(1)
                           : c10::str("the first run never called ", op_.schema().name(),
                                      " with these ", of_results_ ? "results" : "arguments");
  }

 private:
  // As by torch.tensor and torch.from_numpy.
  bool IsFromOutside() const { return op_.schema().name() == "aten::lift_fresh"; }

  // Such an argument may be a new storage, as in copy.deepcopy, which holds anything.
  bool IsOverwritten(size_t index) const {
    if (of_results_) return false;
    const std::string& name = op_.schema().name();
    return op_.schema().arguments()[index].is_out() ||
           (index == 0 &&
            (name == "aten::copy_" || name == "aten::fill_" || name == "aten::zero_"));
  }

  void Add(size_t index, const c10::IValue& value) {
    if (value.isList()) {
      for (const c10::IValue& item : value.toListRef()) Add(index, item);
      return;
    }
    uint64_t word = Hash(Describe(value));
    if (reads_values_ && value.isTensor() && HasValues(value.toTensor()) && !IsOverwritten(index)) {
      const at::Tensor values = Canonical(value.toTensor());
      word =
          Hash(std::span(static_cast<const char*>(values.const_data_ptr()), values.nbytes()), word);
    }
    words_.push_back(word);
    values_.emplace_back(index, value);
  }

  c10::OperatorHandle op_;
  bool of_results_;
  bool reads_values_;
  std::vector<uint64_t> words_ = {0};  // The op's, and one for each of `values_`.
  std::vector<std::pair<size_t, c10::IValue>> values_;
};

void Write(int file, std::span<const uint64_t> words) {
  RequireFile(std::cmp_equal(write(file, words.data(), words.size_bytes()), words.size_bytes()));
}

std::vector<uint64_t> Read(int file, size_t most) {
  std::vector<uint64_t> words(most);
  const ssize_t bytes = read(file, words.data(), most * sizeof(uint64_t));
  RequireFile(bytes >= 0);
  words.resize(bytes / sizeof(uint64_t));
  return words;
}

void Take(const Event& event) {
  const std::span<const uint64_t> words = event.words();
  if (!is_main_thread) {
    const uint64_t word = Hash(words);
    if (trace->on_difference == nullptr) return Write(trace->others_file, {&word, 1});
    if (!std::ranges::binary_search(trace->others, word) && !trace->others_differ.exchange(true))
      trace->on_difference(event.Novelty().c_str(), false);
    return;
  }
  if (trace->on_difference == nullptr) return Write(trace->main_file, words);
  const auto differing = std::ranges::mismatch(words, Read(trace->main_file, words.size())).in1;
  if (differing == words.end()) return;
  trace->ended = true;
  trace->on_difference(event.Difference(differing - words.begin()).c_str(), true);
}

// An op that the script has called. The ops within it go unobserved.
struct Call final : at::ObserverContext {
  explicit Call(const c10::OperatorHandle& op) : op(op) {}
  c10::OperatorHandle op;
};

std::unique_ptr<at::ObserverContext> BeforeOp(const at::RecordFunction& function) {
  const std::string_view name = function.name();
  // These two also unpack a worker's batch, whenever that happens to arrive.
  if (trace->ended || !name.starts_with("aten::") || name == "aten::empty" || name == "aten::set_")
    return nullptr;
  const auto op_name = function.operator_name();
  const auto op = op_name ? c10::Dispatcher::singleton().findSchema(*op_name) : std::nullopt;
  if (!op) return nullptr;
  at::enableRecordFunction(false);
  Take(Event(*op, false, function.inputs()));
  return std::make_unique<Call>(*op);
}

void AfterOp(const at::RecordFunction& function, at::ObserverContext* call) {
  if (call == nullptr) return;
  const std::vector<c10::IValue>& results = function.outputs();
  if (!trace->ended)
    Take(Event(static_cast<Call*>(call)->op, true,
               c10::ArrayRef<const c10::IValue>(results.data(), results.size())));
  at::enableRecordFunction(true);
}

}  // namespace

void StartTrace(const std::string& directory, bool is_main_process, OnDifference on_difference) {
  const auto open_file = [&](const char* name) {
    const int mode = on_difference == nullptr ? O_WRONLY | O_APPEND | O_CREAT : O_RDONLY;
    const int file = open((directory + name).c_str(), mode | O_CLOEXEC, 0600);
    RequireFile(file >= 0);
    return file;
  };
  trace = new Trace;
  trace->on_difference = on_difference;
  trace->main_file = open_file("/main");
  trace->others_file = open_file("/others");
  while (on_difference != nullptr) {
    const std::vector<uint64_t> words = Read(trace->others_file, 1 << 16);
    if (words.empty()) break;
    trace->others.insert(trace->others.end(), words.begin(), words.end());
  }
  std::ranges::sort(trace->others);
  is_main_thread = is_main_process;
  pthread_atfork(nullptr, nullptr, [] { is_main_thread = false; });
  at::addGlobalCallback(at::RecordFunctionCallback(BeforeOp, AfterOp)
                            .needsInputs(true)
                            .needsOutputs(true)
                            .scopes({at::RecordScope::FUNCTION}));
}

void EndTrace() {
  if (trace->ended.exchange(true) || trace->on_difference == nullptr) return;
  if (!Read(trace->main_file, 1).empty())
    trace->on_difference("this run ends where the first went on", true);
}

}  // namespace verbatim::python
