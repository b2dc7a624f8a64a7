#include "core/parallel.h"

// RcppParallel's matrix wrapper is not needed, and in version 5.1.6 it is not valid C++17 without
// warnings. Defining its include guard leaves it out.
#define __RCPP_PARALLEL_RMATRIX__  // NOLINT(bugprone-reserved-identifier)
#include <RcppParallel.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace tiderace {
namespace {

// One RcppParallel item per thread, each taking tasks from a shared counter. That balances uneven
// tasks and holds the tinythread backend, which ignores a thread count, to the one asked for.
class Queue final : public RcppParallel::Worker {
 public:
  Queue(int n, const std::function<void(int)>& task) : n_(n), task_(task) {}

  void operator()(std::size_t /*begin*/, std::size_t /*end*/) override {
    try {
      for (int i = next_++; i < n_ && !failed_; i = next_++) task_(i);
    } catch (...) {  // tinythread would swallow it
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void raise_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  int n_;
  const std::function<void(int)>& task_;
  std::atomic<int> next_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
};

}  // namespace

void parallel_for(int n, int threads, const std::function<void(int)>& task) {
  threads = std::min(threads, n);
  if (threads <= 1) {
    for (int i = 0; i < n; ++i) task(i);
    return;
  }
  Queue queue(n, task);
  RcppParallel::parallelFor(0, threads, queue, 1, threads);
  queue.raise_any_error();
}

}  // namespace tiderace
