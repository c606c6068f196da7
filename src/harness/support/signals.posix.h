#ifndef QUIETUS_HARNESS_SUPPORT_SIGNALS_POSIX_H
#define QUIETUS_HARNESS_SUPPORT_SIGNALS_POSIX_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { LAST_SIGNAL = 64 };

/* Its place in a set, as /proc and a request write them. */
static inline uint64_t signal_bit(int number) { return (uint64_t)1 << (number - 1); }

/* A process causes these itself. The C library keeps those below SIGRTMIN for its threads. */
static inline bool is_self_inflicted(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
         number == SIGTRAP || number == SIGSYS || number == SIGPIPE || number == SIGXFSZ ||
         (number > SIGSYS && number < SIGRTMIN);
}

/* Whether `quietus run` takes it on the command's behalf. Job control acts on both alike. */
static inline bool is_passed_on(int number) {
  return !is_self_inflicted(number) && number != SIGKILL && number != SIGCHLD &&
         number != SIGCONT && number != SIGSTOP && number != SIGTSTP && number != SIGTTIN &&
         number != SIGTTOU;
}

#endif
