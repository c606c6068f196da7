/* The ways out that a scenario can be told to take: our strategies by name, and as controls
 * raw-exit, raw-_exit, raw-ExitProcess and raw-TerminateProcess. */
#ifndef QUIETUS_SCENARIO_WAYS_H
#define QUIETUS_SCENARIO_WAYS_H

#include "support.h"

#include <quietus/quietus.h>

static inline bool is_raw(const char *way) { return strncmp(way, "raw-", 4) == 0; }

QUIETUS_NORETURN static inline void leave_by(const char *way, int code) {
  for (int strategy = QUIETUS_TERMINATE; strategy <= QUIETUS_JOIN; strategy++)
    if (is(way, quietus_strategy_name((quietus_strategy)strategy)))
      quietus_exit_with((quietus_strategy)strategy, code);
  if (is(way, "default"))
    quietus_exit(code);
  if (is(way, "raw-exit"))
    exit(code);
#ifdef _WIN32
  if (is(way, "raw-ExitProcess"))
    ExitProcess((UINT)code);
  if (is(way, "raw-TerminateProcess"))
    TerminateProcess(GetCurrentProcess(), (UINT)code);
#else
  if (is(way, "raw-TerminateProcess"))
    _exit(code);
#endif
  require(is(way, "raw-_exit"), "unknown way out\n");
  _exit(code);
}

#endif
