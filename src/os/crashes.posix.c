#include "os/crashes.h"

#include <signal.h>
#include <stddef.h>

static void (*crash_handler)(void);

static void on_fault(int signal_number) {
  (void)signal_number;
  crash_handler();
}

void quietus__catch_crashes(void (*on_crash)(void)) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  /* For a stack overflow. It costs nothing until it is touched. */
  static char spare_stack[256 * 1024];
  if (crash_handler)
    return;
  crash_handler = on_crash;
  sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction old, action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER};
    if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(signals[i], &action, NULL);
  }
}
