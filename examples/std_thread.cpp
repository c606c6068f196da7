// Workers of your own: each registers, and waits through Quietus.
#include <quietus/quietus.hpp>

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
  std::unique_lock<std::mutex> lock(mutex);
  for (workers_ready++;; queued--) {
    changed.notify_all();
    quietus::wait(changed, lock, [] { return queued > 0; });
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
