#include "foldwise/runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#ifdef __linux__
#include <sched.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace foldwise {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;
constexpr std::chrono::milliseconds kPollInterval{50};

/// Unwinds the other tasks once one has failed.
struct Abandoned : std::exception {};

struct Loop {
  const std::function<void(Index)>* body;
  Index count;
  const Loop* parent;
  Index next = 0;
  Index running = 0;

  [[nodiscard]] bool is_inside(const Loop* outer) const {
    return outer == nullptr || this == outer || (parent != nullptr && parent->is_inside(outer));
  }
};

class Team;
thread_local Team* current_team = nullptr;
thread_local const Loop* current_loop = nullptr;

class Team {
 public:
  explicit Team(const Execution& execution)
      : poll_(execution.poll),
        n_threads_(execution.n_threads > 0 ? execution.n_threads : available_cores()),
        outer_team_(std::exchange(current_team, this)),
        outer_loop_(std::exchange(current_loop, nullptr)) {}

  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    {
      const Lock lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& worker : workers_) {
      worker.join();
    }
    current_team = outer_team_;
    current_loop = outer_loop_;
  }

  [[nodiscard]] bool is_serial() const { return n_threads_ == 1; }

  void run(Loop& loop) {
    Lock lock(mutex_);
    while (std::ssize(workers_) + 1 < std::min<Index>(n_threads_, loop.count + n_running_)) {
      workers_.emplace_back([this] { serve(); });
    }
    open_.push_back(&loop);
    changed_.notify_all();
    while (has_work(loop) || loop.running > 0) {
      // Only tasks inside this loop: another could wait for something that this thread holds.
      if (!run_one_task(&loop, lock)) {
        changed_.wait_for(lock, kPollInterval);
        lock.unlock();
        guarded([this] { checkpoint(); });
        lock.lock();
      }
    }
    std::erase(open_, &loop);
    if (failed_) {
      throw Abandoned();
    }
  }

  void checkpoint() {
    if (failed_) {
      throw Abandoned();
    }
    if (poll_ && std::this_thread::get_id() == caller_ && Clock::now() >= next_poll_) {
      poll_(std::min(progress_.load(), 1.0));
      next_poll_ = Clock::now() + kPollInterval;
    }
  }

  void advance(double share) {
    double done = progress_.load();
    while (!progress_.compare_exchange_weak(done, done + share)) {
    }
  }

  template <class Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      const Lock lock(mutex_);
      if (!failed_.exchange(true)) {
        failure_ = std::current_exception();
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  [[nodiscard]] bool has_work(const Loop& loop) const { return loop.next < loop.count && !failed_; }

  bool run_one_task(const Loop* inside, Lock& lock) {
    const auto found = std::ranges::find_if(
        open_, [&](const Loop* loop) { return has_work(*loop) && loop->is_inside(inside); });
    if (found == open_.end()) {
      return false;
    }
    Loop& loop = **found;
    const Index task = loop.next++;
    ++loop.running;
    ++n_running_;
    lock.unlock();
    const Loop* const outer = std::exchange(current_loop, &loop);
    guarded([&] {
      checkpoint();
      (*loop.body)(task);
    });
    current_loop = outer;
    lock.lock();
    --n_running_;
    if (--loop.running == 0 && !has_work(loop)) {
      changed_.notify_all();
    }
    return true;
  }

  void serve() {
    current_team = this;
    Lock lock(mutex_);
    while (!closing_) {
      if (!run_one_task(nullptr, lock)) {
        changed_.wait(lock);
      }
    }
  }

  std::function<void(double)> poll_;
  int n_threads_;
  Team* outer_team_;
  const Loop* outer_loop_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::atomic<double> progress_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> open_;
  std::vector<std::thread> workers_;
  std::exception_ptr failure_;
  Index n_running_ = 0;
  bool closing_ = false;
};

/// Fits make and free a few copies of their rows. glibc hands those back to the system each time,
/// at up to a sixth of the running time, or over half with the settings of a Dask worker. These are
/// the thresholds at which it arrives by itself once it has freed a large block.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

}  // namespace

int available_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void execute(const Execution& execution, const std::function<void()>& work) {
  static std::once_flag once;
  std::call_once(once, keep_freed_memory);
  Team team(execution);
  team.guarded(work);
  team.rethrow_failure();
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
  if (count > 1 && current_team != nullptr && !current_team->is_serial()) {
    Loop loop{.body = &body, .count = count, .parent = current_loop};
    current_team->run(loop);
    return;
  }
  for (Index task = 0; task < count; ++task) {
    checkpoint();
    body(task);
  }
}

void checkpoint() {
  if (current_team != nullptr) {
    current_team->checkpoint();
  }
}

void advance_progress(double share) {
  if (current_team != nullptr) {
    current_team->advance(share);
  }
}

}  // namespace foldwise
