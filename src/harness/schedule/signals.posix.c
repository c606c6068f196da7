#include "schedule/signals.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <uv.h>

static void (*handler)(int signal_number);

void inherit_signals(cycle_request *request) {
  sigset_t blocked, none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, &blocked);
  for (int number = 1; number <= 64; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      request->ignored_signals |= (uint64_t)1 << (number - 1);
    if (sigismember(&blocked, number) == 1)
      request->blocked_signals |= (uint64_t)1 << (number - 1);
  }
  /* A pipe of ours must not take a closed stream's number. Opened the wrong way, it still fails. */
  for (int stream = 0; stream < 3; stream++)
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream ? O_RDONLY : O_WRONLY) < 0)
      fatal("cannot open /dev/null");
  signal(SIGPIPE, SIG_IGN);
}

static void on_caught(uv_signal_t *watcher, int signal_number) {
  (void)watcher;
  handler(signal_number);
}

void catch_signals(const cycle_request *request, void (*on_signal)(int signal_number)) {
  static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  static uv_signal_t watchers[COUNT_OF(passed_on)];
  handler = on_signal;
  for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
    /* A Linux command decides for itself what to ignore. One under Wine would be ended. */
    if (request->program && request->ignored_signals >> (passed_on[i] - 1) & 1)
      continue;
    uv_signal_init(uv_default_loop(), &watchers[i]);
    uv_signal_start(&watchers[i], on_caught, passed_on[i]);
    uv_unref((uv_handle_t *)&watchers[i]);
  }
}

void die_of_signal(int signal_number) {
  fflush(NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}
