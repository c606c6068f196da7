/* The C runtime's output streams, one at a time. fflush(NULL) alone will not do: one held stream
 * blocks it, and the streams behind that one are lost. */
#ifndef QUIETUS_OS_STREAMS_H
#define QUIETUS_OS_STREAMS_H

#include <stdbool.h>
#include <stdio.h>

/* Zeroed, it stands before the first stream. */
typedef struct quietus__stream {
  FILE *file;
  int descriptor;    /* negative for a stream with none */
  bool has_reader;   /* a pipe, socket or terminal, which may keep a write waiting */
  bool only_writes;  /* draining it can block in nothing but the write */
  void *link;        /* POSIX: the place in the C library's list */
  unsigned position; /* Windows: the runtime and the slot in its table */
} quietus__stream;

/* At load: gets out of the way whatever the C runtime would allocate on first use. */
void quietus__streams_open(void);

/* Before a walk: finds the C runtimes that are loaded now. */
void quietus__streams_refresh(void);
/* Keeps other threads from closing streams meanwhile. May block. */
void quietus__streams_lock_list(void);
/* It may have been locked by a thread that will never run again. */
void quietus__streams_unlock_list(bool on_anothers_behalf);
/* Moves to the next stream that has been written to. */
bool quietus__stream_next(quietus__stream *stream);
/* What its buffer holds, in characters. */
size_t quietus__stream_pending(const quietus__stream *stream);

/* False means only that the lock could not be had without perhaps blocking. */
bool quietus__stream_try_lock(const quietus__stream *stream);
void quietus__stream_lock(const quietus__stream *stream);
void quietus__stream_unlock(const quietus__stream *stream);
/* Writes the buffer out without taking the lock. Returns NULL, or why output was lost, now or in
 * an earlier write. */
const char *quietus__stream_drain(const quietus__stream *stream);
/* Keeps the call below from waiting for this stream's lock. */
void quietus__stream_set_aside(const quietus__stream *stream);

/* Whether there may be streams that the list leaves out, and the last resort for those. The flush
 * may block, and returns false if output was lost. */
bool quietus__streams_may_be_unlisted(void);
bool quietus__streams_flush_unlisted(void);

#endif
