/* A command and everything that it starts. A process has one tree at a time, so whatever is below
 * it belongs to that tree, wherever it has tried to move. */
#ifndef QUIETUS_HARNESS_TREE_H
#define QUIETUS_HARNESS_TREE_H

#include "cycle/output.h"
#include "probe/log.h"

typedef enum tree_event {
  TREE_QUIET,  /* nothing that the caller needs to act on; perhaps the time is up */
  TREE_ENDED,  /* the first process has ended; reported once */
  TREE_ASKED,  /* a probe has a question in the mailbox */
  TREE_MESSAGE /* the channel has something, or has closed */
} tree_event;

typedef struct tree_failure {
  char *reason;
  bool is_passing; /* worth another try */
} tree_failure;

/* Made on first use and kept. */
probe_log *tree_log(void);

/* With outputs, the tree is ours: it gets no input but the request's, and dies if we do. With
 * NULL it shares our streams and signals, and may outlive us. */
bool tree_start(const json_t *request, output *outputs[2], tree_failure *failure);
tree_event tree_wait(unsigned timeout_ms);
/* Each live process as {pid, parent, name}, but for those that an earlier tree was let leave. */
json_t *tree_processes(void);
/* Whether such a list, which may be NULL, has the process. */
static inline bool is_among(const json_t *processes, int64_t pid) {
  FOR_EACH (process, processes)
    if (number_field(process, "pid") == pid)
      return true;
  return false;
}
/* Answers ASK_CRASH. */
void tree_note_crash(const probe_mailbox *mailbox);
/* Adds code, and signal and crash where they apply. The stacks of a crash go in `processes`. */
void tree_describe_ending(json_t *record);
/* The programs that ran in it, as {pid, name}, as far as is known. */
json_t *tree_history(void);
void tree_end_process(uint32_t pid, uint32_t code);
/* Takes the last output and kills all but `spared`, a list from tree_processes or NULL. */
void tree_finish(const json_t *spared);
/* Kills the spared too. */
void tree_kill_everything(void);
/* Ends this process as the tree's first one ended. */
_Noreturn void tree_exit_alike(const json_t *record);

#endif
