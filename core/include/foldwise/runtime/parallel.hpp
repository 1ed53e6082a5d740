#pragma once

#include <functional>

#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// How a call runs. Nothing here changes its result.
struct Execution {
  /// 0 uses every core that the process may run on.
  int n_threads = 0;
  /// Called about twenty times a second, on the calling thread only, with the share of the work
  /// that is done. An exception from it stops all threads and leaves the call.
  std::function<void(double)> poll;
};

/// The number of cores in the process's CPU affinity.
int available_cores();

/// Runs `work` on this thread, with a team of threads behind every `parallel_for` inside it.
/// The team ends with the call, so forking is safe. The first exception is passed on.
void execute(const Execution& execution, const std::function<void()>& work);

/// Calls body(0), ..., body(count − 1) in any order. Loops nest: idle threads join the outermost
/// loop that has work left. Outside `execute` the loop is serial.
void parallel_for(Index count, const std::function<void(Index)>& body);

/// Where long work may be stopped: polls, and throws if the call is being abandoned.
void checkpoint();

/// Adds to the share of the work that `Execution::poll` reports.
void advance_progress(double share);

}  // namespace foldwise
