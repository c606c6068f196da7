#ifndef QUIETUS_RUNTIME_FLUSH_H
#define QUIETUS_RUNTIME_FLUSH_H

#include "runtime/state.h"

/* From here on a closed pipe fails a write instead of killing the process. */
void quietus__hold_pipe_signal(void);
/* Dies of that signal after all, if it came before any other failure. */
void quietus__release_pipe_signal(void);

/* Flushes the streams that are left, and fails the exit for any output that is lost. */
void quietus__flush_streams(quietus__state *state);
/* So that the next calls go over every stream again. */
void quietus__restart_flush(void);
/* The last resort, for those that cannot be listed. If it sticks, fopen sticks too. */
void quietus__flush_unlisted_streams(quietus__state *state);

#endif
