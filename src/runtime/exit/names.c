#include <quietus/exit.h>

const char *quietus_status_message(quietus_status status) {
  switch (status) {
  case QUIETUS_OK:
    return "success";
  case QUIETUS_INVALID_ARGUMENT:
    return "invalid argument";
  case QUIETUS_INVALID_STATE:
    return "the call is not allowed at this point";
  case QUIETUS_LIMIT_REACHED:
    return "a fixed limit on threads, hooks or files was reached";
  case QUIETUS_NO_RESOURCES:
    return "the system has no memory or threads left";
  case QUIETUS_TIMED_OUT:
    return "a thread did not stop in time";
  case QUIETUS_SYSTEM_ERROR:
    return "the system refused";
  }
  return "unknown status";
}

const char *quietus_strategy_name(quietus_strategy strategy) {
  static const char *const names[] = {"terminate", "exit_process", "_exit", "join"};
  return (size_t)strategy < sizeof names / sizeof *names ? names[strategy] : NULL;
}
