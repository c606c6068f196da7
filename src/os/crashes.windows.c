#include "os/crashes.h"

#include "os/image.windows.h"

#include <signal.h>

static void (*crash_handler)(void);

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
  (void)exception;
  crash_handler();
  return EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int signal_number) {
  /* The C runtime resets the handler before it calls it. */
  signal(signal_number, on_abort);
  crash_handler();
}

void quietus__catch_crashes(void (*on_crash)(void)) {
  quietus__reserve_stack();
  crash_handler = on_crash;
  SetUnhandledExceptionFilter(on_exception);
  signal(SIGABRT, on_abort);
}
