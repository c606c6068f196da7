// oneTBB tells an observer when a thread enters and leaves an arena. Outside one it counts as
// blocked; inside, each body begins with a safe point.
#include <quietus/quietus.h>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <atomic>
#include <cstdio>

struct observer : tbb::task_scheduler_observer {
  observer() { observe(); }
  void on_scheduler_entry(bool) override { quietus_thread_register("tbb", 0); }
  void on_scheduler_exit(bool) override { quietus_blocking_begin(); }
};

static std::atomic<long> running, done;

static int check_that_all_stopped(void *) {
  return std::fputs(running ? "busy" : "hello", stdout) < 0;
}

int main() {
  observer watching;
  quietus_add_hook("check", check_that_all_stopped, nullptr);
  tbb::parallel_for(0L, 1000000000000L, [](long) {
    quietus_safe_point();
    running++;
    bool is_last = ++done == 100000;
    running--;
    if (is_last)
      quietus_exit(3);
  });
}
