// Workers of your own: a safe point between jobs, and "blocked" around the wait for the next.
#include <quietus/quietus.h>

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

// Never destroyed, since the workers stay parked on them.
static std::mutex &mutex = *new std::mutex;
static std::condition_variable &changed = *new std::condition_variable;
static int queued = 1000, workers_ready;

static void work() {
  quietus_thread_register("worker", 0);
  for (bool is_first = true;; is_first = false) {
    quietus_blocking_begin();
    {
      std::unique_lock<std::mutex> lock(mutex);
      workers_ready += is_first;
      changed.notify_all();
      changed.wait(lock, [] { return queued > 0; });
      queued--;
    }
    // After the mutex is released, since this may park.
    quietus_blocking_end();
  }
}

int main() {
  for (int i = 0; i < 3; i++)
    std::thread(work).detach();
  {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [] { return workers_ready == 3 && queued == 0; });
  }
  std::fputs("hello", stdout);
  quietus_exit_with(QUIETUS_JOIN, 0);
}
