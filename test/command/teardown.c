#include "teardown.h"

char **own_arguments;

static void fault_in_handler(void) { exit(*(volatile int *)own_arguments[2]); }

static void crash_at_exit(void) { atexit(fault_in_handler); }

static void print_slowly(void) {
  for (int second = 0; is(own_arguments[2], "4") && second < 8; second++) {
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
