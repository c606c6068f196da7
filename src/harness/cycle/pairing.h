/* The audit's rules: which exit-time uses pair with which threads. */
#ifndef QUIETUS_HARNESS_PAIRING_H
#define QUIETUS_HARNESS_PAIRING_H

#include "capture/capture.h"
#include "probe/log.h"

/* How a process stood as its handlers began, and as it made its last call. */
typedef struct exit_view {
  json_t *captures[2];
  probe_thread *threads[2]; /* copies of the log's, made at those moments */
  uint32_t thread_counts[2];
  address_space *space;
} exit_view;

/* One process's share of the log. */
typedef struct process_log {
  const probe_log *log;
  const probe_process *process;
  const probe_use **uses;
  size_t use_count;
  const exit_view *view;
} process_log;

json_t *find_pairs(const process_log *from);
json_t *describe_stack(const process_log *from, const probe_use *use);
const char *call_words(unsigned call);

#endif
