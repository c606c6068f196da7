#include "os/interrupts.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <unistd.h>

/* As a shell shows it. */
enum { SIGNAL_CODE_BASE = 128 };

static void (*handler)(int code);
static pid_t caught_in;

static void on_signal(int signal_number) {
  int interrupted_error = errno;
  /* A forked child has the handler, but not the thread that acts on it. */
  if (getpid() != caught_in)
    quietus__die_of_interrupt(SIGNAL_CODE_BASE + signal_number);
  handler(SIGNAL_CODE_BASE + signal_number);
  errno = interrupted_error;
}

bool quietus__catch_interrupts(void (*on_interrupt)(int code)) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  handler = on_interrupt;
  caught_in = getpid();
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction old, action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    if (sigaction(signals[i], NULL, &old) != 0 ||
        (old.sa_handler != SIG_IGN && sigaction(signals[i], &action, NULL) != 0))
      return false;
  }
  return true;
}

void quietus__die_of_interrupt(int code) {
  int signal_number = code - SIGNAL_CODE_BASE;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal_number);
  signal(signal_number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, NULL);
  raise(signal_number);
  /* The first process of a container is immune to its own signals. */
  _exit(code);
}
