// Compares the arguments and results of every op in two runs of a script, for --check.
//
// The first run writes a digest of each into a directory, and the second compares as it goes, so
// that Python's stack still shows the line when one differs. The main thread must run the same ops
// in the same order. Other threads and processes take turns by chance, so each of their calls need
// only have occurred in the first run.
#ifndef VERBATIM_PYTHON_OP_TRACE_H_
#define VERBATIM_PYTHON_OP_TRACE_H_

#include <string>

namespace verbatim::python {

// Called once for the main thread's first difference, and once for the first of all others.
using OnDifference = void (*)(const char* what, bool on_main_thread);

// Without `on_difference` it records. Call it once in a process; a fork() carries it on.
void StartTrace(const std::string& directory, bool is_main_process, OnDifference on_difference);

// On the main thread. It is a difference if the first run went further.
void EndTrace();

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_OP_TRACE_H_
