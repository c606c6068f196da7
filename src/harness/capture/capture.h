/* Looking at a live process from outside. Frames are raw: names and lines are added later.
 *
 * process: {pid, name, threads: [thread], exit_code?}
 * thread:  {id, wait, frames: [frame], state?, phase?, crashed?, name?, task?}
 * frame:   {module, build_id, offset, export?, export_at?, exact?}, or {offset} outside any module
 *
 * `wait` is "forever" (only this process could end it), "asleep" (for an hour or until a signal),
 * "lock" (Windows: for a lock), "other", or "none" for a thread that runs.
 * `state` is a hash of its registers and stack. A frame's offset lies inside its call instruction.
 */
#ifndef QUIETUS_HARNESS_CAPTURE_H
#define QUIETUS_HARNESS_CAPTURE_H

#include "support/json.h"

enum { MOST_FRAMES = 64 };

/* A process's modules, which still resolve addresses after it has gone. */
typedef struct address_space address_space;

typedef struct capture_options {
  uint32_t crashed_thread;   /* already stopped, or waiting for us */
  const void *crash_context; /* Windows: its CONTEXT at the fault */
  uint32_t asking_thread;    /* waiting for us in the probe, whose calls are left off its stack */
  const char *dump_path;
  address_space **keep;
} capture_options;

/* NULL, with errno or the last error set, if the process is gone or closed to us. It runs on. */
json_t *capture_process(uint32_t pid, const capture_options *options);
/* NULL for a frame of the probe's own. */
json_t *describe_address(address_space *space, uint64_t address);
/* Their paths. The space may be NULL. */
json_t *list_modules(address_space *space);
bool read_memory(const address_space *space, uint64_t address, void *bytes, size_t size);
void free_address_space(address_space *space);

/* A look that disturbs nothing. False means that it is not stuck in its exit. */
bool may_be_stuck(uint32_t pid);
char *process_name(uint32_t pid);

/* Adds thread and task names from the Quietus state that this anchor points to. */
void add_task_names(const address_space *space, uint64_t anchor, json_t *threads);

#endif
