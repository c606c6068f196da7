/* rare CASE: ordinary programs with an exit that goes wrong in well under 1% of runs. None uses
 * Quietus. A case named after a hazard has a worker take it briefly every few milliseconds. */
#include "hazard.h"
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#ifdef _WIN32
#include <fcntl.h>
#define pipe(ends) _pipe(ends, 64, O_BINARY)
#endif

enum { PERIOD_MS = 8, SLACK_MS = 12 };

static const hazard *chosen;
static atomic_int rounds;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int input[2];

static void touch(void) {
  chosen->hold();
  chosen->release();
}

static void await_rounds(int count) {
  while (atomic_load(&rounds) < count)
    sleep_ms(1);
}

static void start(void *(*body)(void *)) {
  pthread_t thread;
  require(pthread_create(&thread, NULL, body, NULL) == 0, "no thread\n");
}

static void *touch_periodically(void *unused) {
  for (;; sleep_ms(PERIOD_MS)) {
    touch();
    atomic_fetch_add(&rounds, 1);
  }
  return unused;
}

static void periodic(void) {
  start(touch_periodically);
  await_rounds(2);
}

/* ---- The last lock comes just before the exit ---- */

static bool stopping;

static void *work_until_stopped(void *unused) {
  pthread_mutex_lock(&mutex);
  atomic_fetch_add(&rounds, 1);
  while (!stopping)
    pthread_cond_wait(&changed, &mutex);
  pthread_mutex_unlock(&mutex);
  touch();
  return unused;
}

static void told_to_stop(void) {
  start(work_until_stopped);
  start(work_until_stopped);
  await_rounds(2);
  pthread_mutex_lock(&mutex);
  stopping = true;
  pthread_mutex_unlock(&mutex);
  pthread_cond_broadcast(&changed);
  sleep_ms(SLACK_MS / 2);
}

static void *touch_then_idle(void *unused) {
  touch();
  for (;;)
    sleep_ms(1000);
  return unused;
}

static void starting(void) {
  start(touch_then_idle);
  sleep_ms(SLACK_MS);
}

static void on_thread_end(void *value) {
  (void)value;
  touch();
}

static void *end_at_once(void *unused) {
  static pthread_key_t key;
  pthread_key_create(&key, on_thread_end);
  pthread_setspecific(key, &key);
  atomic_fetch_add(&rounds, 1);
  return unused;
}

static void ending(void) {
  start(end_at_once);
  await_rounds(1);
  sleep_ms(SLACK_MS / 2);
}

/* ---- Exit handlers, with the threads still alive ---- */

static void take_mutex(void) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
}

static void *read_under_lock(void *unused) {
  for (char byte;; sleep_ms(SLACK_MS)) {
    pthread_mutex_lock(&mutex);
    bool got = read(input[0], &byte, 1) == 1;
    pthread_mutex_unlock(&mutex);
    atomic_fetch_add(&rounds, got);
  }
  return unused;
}

static void reading(void) {
  require(pipe(input) == 0 && write(input[1], "x", 1) == 1, "no pipe\n");
  atexit(take_mutex);
  start(read_under_lock);
  await_rounds(1);
  exit(0);
}

static void destroy_condition(void) { pthread_cond_destroy(&changed); }

static void *wait_for_more(void *unused) {
  atomic_fetch_add(&rounds, 1);
  sleep_ms(SLACK_MS);
  pthread_mutex_lock(&mutex);
  while (!stopping)
    pthread_cond_wait(&changed, &mutex);
  return unused;
}

static void destroying(void) {
  atexit(destroy_condition);
  start(wait_for_more);
  await_rounds(1);
  exit(0);
}

static void *succeed_later(void *unused) {
  atomic_fetch_add(&rounds, 1);
  sleep_ms(SLACK_MS);
  _exit(0);
  return unused;
}

static void racing(void) {
  start(succeed_later);
  await_rounds(1);
  _exit(3);
}

#ifdef _WIN32
static void *do_nothing(void *unused) { return unused; }

static void *start_threads_periodically(void *unused) {
  for (;; sleep_ms(SLACK_MS)) {
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
    atomic_fetch_add(&rounds, 1);
  }
  return unused;
}

/* The exit happens under a lock that DllMain takes when a thread starts. */
static void loader(void) {
  lock_in_thread_attach();
  start(start_threads_periodically);
  await_rounds(1);
  chosen->hold();
}
#endif

static const struct {
  const char *name, *hazard;
  void (*run)(void);
} cases[] = {
    {"told-to-stop", "mutex", told_to_stop},
    {"starting", "mutex", starting},
    {"ending", "mutex", ending},
    {"reading", NULL, reading},
    {"destroying", NULL, destroying},
    {"racing", NULL, racing},
#ifdef _WIN32
    {"loader", "srw-unneeded", loader},
#endif
};

int main(int count, char **arguments) {
  require(count == 2, "usage: rare CASE\n");
  size_t i = 0;
  while (i < COUNT_OF(cases) && !is(cases[i].name, arguments[1]))
    i++;
  const char *needed = i < COUNT_OF(cases) ? cases[i].hazard : arguments[1];
  chosen = needed ? choose_hazard(needed) : NULL;
  (i < COUNT_OF(cases) ? cases[i].run : periodic)();
  _exit(0);
}
