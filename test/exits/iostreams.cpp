// iostreams CASE WAY [FILE]: output that sits in C++ buffers, which stdio knows nothing of.
#include "ways.h"

#include <quietus/quietus.hpp>

#include <atomic>
#include <fstream>
#include <iomanip>

#ifndef _WIN32
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <sys/time.h>
#include <sys/wait.h>
#endif

namespace {

const char *way;
std::atomic<int> progress;

THREAD(print_lines) {
  (void)context;
  for (std::cout << std::setfill('0');; progress++)
    std::cout << std::setw(9) << progress << '\n';
  return 0;
}

THREAD(idle) {
  (void)context;
  progress++;
  sleep_forever();
  return 0;
}

// Like a tee or an indenter, it has no put area of its own.
struct filter : std::streambuf {
  std::streambuf *inner = std::cout.rdbuf();
  int overflow(int character) override { return inner->sputc(static_cast<char>(character)); }
  int sync() override { return inner->pubsync(); }
};

void write_from_destructor(const char *path) {
  static std::ofstream file(path);
  static quietus::flush_at_exit watch(file, "the late log");
  std::atexit([] { file << "hello"; });
}

void await_progress(int count) {
  while (progress < count)
    sleep_ms(0);
}

#ifndef _WIN32
std::mutex &mutex = *new std::mutex;
std::condition_variable &changed = *new std::condition_variable;

THREAD(wait_on_condition) {
  quietus_thread_register("waiter", 0);
  std::unique_lock<std::mutex> lock(mutex);
  progress++;
  if (context)
    quietus::wait_for(changed, lock, std::chrono::hours(1), [] { return false; });
  quietus::wait(changed, lock, [] { return false; });
  return 0;
}

// It sticks if a waiter that it wakes parks with the mutex.
int wake_and_take_mutex(void *) {
  changed.notify_all();
  sleep_ms(30);
  std::lock_guard<std::mutex> lock(mutex);
  return 0;
}

void run_posix_case(const char *name) {
  if (is(name, "forked") && fork() == 0) {
    std::cout << "child ";
    leave_by(way, 0);
  }
  wait(nullptr);
  if (is(name, "signalled")) {
    std::signal(SIGALRM, [](int) { leave_by(way, 0); });
    const itimerval soon = {{0, 0}, {0, 100000}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    print_lines(nullptr);
  }
  if (is(name, "waits")) {
    quietus_add_hook("take the mutex", wake_and_take_mutex, nullptr);
    start_thread(wait_on_condition, nullptr);
    start_thread(wait_on_condition, &progress);
    await_progress(2);
  }
}
#endif

} // namespace

int main(int count, char **arguments) {
  require(count >= 3, "usage: iostreams CASE WAY [FILE]\n");
  const char *name = arguments[1];
  way = arguments[2];
  std::ios::sync_with_stdio(false);
  std::ofstream file(count > 3 && !is(name, "late") ? arguments[3] : "first");
  quietus::flush_at_exit watch(file, "the log");
  file << "hello";
  std::cout << "hello";
  static filter *const unbuffered = new filter;
  if (is(name, "filtered"))
    std::cout.rdbuf(unbuffered);
  if (is(name, "silenced"))
    std::cout.flush().rdbuf(nullptr);
  if (is(name, "late"))
    write_from_destructor(arguments[3]);
  if (is(name, "printing") || is(name, "beside-idle")) {
    start_thread(is(name, "printing") ? print_lines : idle, nullptr);
    await_progress(is(name, "printing") ? 2000 : 1);
  }
#ifndef _WIN32
  run_posix_case(name);
#endif
  leave_by(way, 0);
}
