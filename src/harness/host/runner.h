/* One runner process, seen from the command. It kills its tree when its input closes, so nothing
 * survives the command, however that ends. */
#ifndef QUIETUS_HARNESS_HOST_RUNNER_H
#define QUIETUS_HARNESS_HOST_RUNNER_H

#include "cycle/record.h"
#include "host/platform.h"

typedef struct runner runner;

typedef struct runner_events {
  void (*on_record)(void *owner, message *record);
  /* The runner is freed afterwards. `complaint` is what it wrote to stderr. */
  void (*on_end)(void *owner, const char *complaint);
} runner_events;

/* On libuv's default loop. */
runner *start_runner(const platform *where, const runner_events *events, void *owner);
void send_to_runner(runner *process, json_t *request);
void dismiss_runner(runner *process);

#endif
