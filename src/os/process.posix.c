#include "os/process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

quietus_strategy quietus__effective_strategy(quietus_strategy asked) {
  return asked == QUIETUS_JOIN ? asked : QUIETUS_TERMINATE;
}

const char *quietus__last_call_name(quietus_strategy strategy) {
  return strategy == QUIETUS_JOIN ? "exit" : "_exit";
}

void quietus__last_call(quietus_strategy strategy, int code) {
  if (strategy == QUIETUS_JOIN)
    exit(code);
  _exit(code);
}

int quietus__visible_code(int code) { return code != 0 && (code & 0xff) == 0 ? 1 : code; }

void quietus__write_error(const char *text, size_t size) {
  while (size) {
    ssize_t written = write(STDERR_FILENO, text, size);
    if (written < 0 && errno == EINTR)
      continue;
    if (written <= 0)
      return;
    text += written;
    size -= (size_t)written;
  }
}

void quietus__defer_pipe_signal(void (*on_signal)(int)) {
  /* A handler, unlike SIG_IGN or a mask, covers every thread and is not passed to children. */
  struct sigaction action;
  if (sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
    action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
  }
}

void quietus__raise_pipe_signal(void) {
  signal(SIGPIPE, SIG_DFL);
  raise(SIGPIPE);
}
