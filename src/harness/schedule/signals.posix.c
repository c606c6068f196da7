#include "schedule/signals.h"

#include "support/signals.posix.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <uv.h>

static void (*handler)(int signal_number);

void survive_failed_writes(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

void inherit_signals(cycle_request *request) {
  sigset_t blocked, none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, &blocked);
  for (int number = 1; number <= LAST_SIGNAL; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      request->ignored_signals |= signal_bit(number);
    if (sigismember(&blocked, number) == 1)
      request->blocked_signals |= signal_bit(number);
  }
  /* A pipe of ours must not take a closed stream's number. Opened the wrong way, it still fails. */
  for (int stream = 0; stream < 3; stream++)
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream ? O_RDONLY : O_WRONLY) < 0)
      fatal("cannot open /dev/null");
  survive_failed_writes();
}

static void on_caught(uv_signal_t *watcher, int signal_number) {
  (void)watcher;
  handler(signal_number);
}

void catch_signals(const cycle_request *request, void (*on_signal)(int signal_number)) {
  static uv_signal_t watchers[LAST_SIGNAL + 1];
  handler = on_signal;
  /* A Linux command decides for itself what to ignore. One under Wine would be ended. */
  uint64_t harmless = request->ignored_signals | signal_bit(SIGWINCH) | signal_bit(SIGURG);
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (is_passed_on(number) && !(request->program && (harmless & signal_bit(number)))) {
      uv_signal_init(uv_default_loop(), &watchers[number]);
      uv_signal_start(&watchers[number], on_caught, number);
      uv_unref((uv_handle_t *)&watchers[number]);
    }
}

void die_of_signal(int signal_number) {
  fflush(NULL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}
