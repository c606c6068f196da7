/* One runner process, seen from the command. It kills its tree when its input closes, so nothing
 * survives the command, however that ends. */
#ifndef QUIETUS_HARNESS_SCHEDULE_RUNNER_H
#define QUIETUS_HARNESS_SCHEDULE_RUNNER_H

#include "platform/platform.h"

typedef struct runner runner;

typedef struct runner_events {
  void (*on_record)(void *owner, cycle_record *record);
  /* The runner is freed afterwards. The complaint says how it ended, and what it wrote to stderr.
   */
  void (*on_end)(void *owner, const char *complaint);
} runner_events;

/* On libuv's default loop. One that is to wrap a command shares our streams and process group. */
runner *start_runner(const platform *where, bool is_wrapping, const runner_events *events,
                     void *owner);
void send_order(runner *process, const runner_order *order);
void dismiss_runner(runner *process);
/* For one on Windows or under Wine, whose job then kills the tree. */
void kill_runner(runner *process);

#endif
