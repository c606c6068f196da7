/* The one wait that has no limit: for another process to read the output. */
#ifndef QUIETUS_RUNTIME_EXIT_READERS_H
#define QUIETUS_RUNTIME_EXIT_READERS_H

#include "runtime/exit/state.h"

typedef enum quietus__change {
  QUIETUS__UNCHANGED,
  QUIETUS__GROWN,
  QUIETUS__FLUSHED
} quietus__change;

/* Says what has happened to the stream since the snapshot, and takes a new one. */
quietus__change quietus__look_at_stream(const quietus__stream *stream, quietus__snapshot *last);
/* For each tick of such a wait. Past the deadline, it rules out that the reader is one of our own
 * threads, which may have parked. */
void quietus__note_reader_wait(quietus__exit *current, int descriptor);
/* Whether a reader of a stream is holding the thread up, or with `any_write` a reader of anything
 * that it writes. Notes the wait. */
bool quietus__waits_for_reader(quietus__exit *current, quietus__thread_id id, bool any_write);

#endif
