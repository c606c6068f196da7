#include <quietus/exit.h>

const char *quietus_status_message(quietus_status status) {
  static const char *const messages[] = {
      [QUIETUS_OK] = "success",
      [QUIETUS_INVALID_ARGUMENT] = "invalid argument",
      [QUIETUS_INVALID_STATE] = "the call is not allowed at this point",
      [QUIETUS_LIMIT_REACHED] = "a fixed limit on threads, hooks or files was reached",
      [QUIETUS_NO_RESOURCES] = "the system has no memory or threads left",
      [QUIETUS_TIMED_OUT] = "a thread did not stop in time",
      [QUIETUS_SYSTEM_ERROR] = "the system refused"};
  return (size_t)status < sizeof messages / sizeof *messages ? messages[status] : "unknown status";
}

const char *quietus_strategy_name(quietus_strategy strategy) {
  static const char *const names[] = {"terminate", "exit_process", "_exit", "join"};
  return (size_t)strategy < sizeof names / sizeof *names ? names[strategy] : NULL;
}
