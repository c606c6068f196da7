/* What captured stacks say about how far a process has got. */
#ifndef QUIETUS_HARNESS_PHASE_H
#define QUIETUS_HARNESS_PHASE_H

#include "support/json.h"

typedef enum exit_phase { IN_PROGRAM, IN_HANDLERS, IN_LAST_CALL, IN_DETACH } exit_phase;

/* The function that a frame is certainly in, or "". */
const char *frame_function(const json_t *frame);
/* Part of the system or of a C runtime. */
bool is_system_frame(const json_t *frame);
exit_phase frame_phase(const json_t *frame);
exit_phase thread_phase(const json_t *thread);
/* The thread that has got furthest into an exit, or NULL. */
json_t *exiting_thread(const json_t *process);

/* Follows each process from sample to sample. Start it as an empty object. Returns how the
 * process stands: */
typedef enum progress {
  NOT_EXITING,
  EXITING,
  SPINNING_IN_EXIT, /* its registers and stack keep coming back to the same few states */
  BLOCKED_IN_EXIT   /* every thread is in a wait that only another of them could end */
} progress;

progress judge_progress(json_t *history, const json_t *process);
/* Whether its last sample showed it possibly stuck. */
bool is_followed(const json_t *history, uint32_t pid);
/* Whether anything moved between two captures of a tree. */
bool has_moved(const json_t *before, const json_t *after);

#endif
