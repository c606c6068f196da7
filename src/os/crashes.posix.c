#include "os/crashes.h"

#include "os/memory.h"
#include "os/process.h"

#include <signal.h>

enum { SPARE_STACK_SIZE = 256 * 1024 };

static void (*crash_handler)(void);
static unsigned long catching_process;

static void on_fault(int signal_number) {
  if (quietus__process_id() == catching_process)
    crash_handler();
  /* A child that a hook forked dies as it would have. */
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

void quietus__catch_crashes(void (*on_crash)(void)) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  /* Each thread needs a stack of its own to report an overflow on. */
  stack_t spare;
  if (sigaltstack(NULL, &spare) == 0 && (spare.ss_flags & SS_DISABLE) &&
      (spare.ss_sp = quietus__map_memory(SPARE_STACK_SIZE)) != NULL)
    sigaltstack(&(stack_t){.ss_sp = spare.ss_sp, .ss_size = SPARE_STACK_SIZE}, NULL);
  /* Each call goes through them all, since a signal handler's exit may have cut the last one short.
   */
  crash_handler = on_crash;
  catching_process = quietus__process_id();
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction old, action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER};
    if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(signals[i], &action, NULL);
  }
}
