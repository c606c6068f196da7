#include "teardown.h"

char **own_arguments;

static void fault_in_handler(void) { exit(*(volatile int *)own_arguments[2]); }

static void crash_at_exit(void) { atexit(fault_in_handler); }

/* Its count is in neither a register nor the stack, so only the output shows that it is at work. */
static void print_slowly(void) {
  static volatile int seconds;
  sleep_ms(is(own_arguments[2], "4") ? 500 : 0);
  for (; is(own_arguments[2], "4") && seconds < 7; seconds++) {
    puts("working");
    fflush(stdout);
    sleep_ms(1000);
  }
}

static void run_from(const teardown_case *cases) {
  for (; cases->name; cases++)
    if (is(cases->name, own_arguments[1])) {
      cases->run();
      exit(0);
    }
}

int main(int count, char **arguments) {
  static const teardown_case cases[] = {
      {"crash-at-exit", crash_at_exit}, {"print-slowly", print_slowly}, {NULL, NULL}};
  require(count > 1, "usage: teardown HOW [ARGUMENT]\n");
  own_arguments = arguments;
  run_from(cases);
  run_from(platform_cases);
  return 2;
}
