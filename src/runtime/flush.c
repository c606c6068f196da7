#include "runtime/flush.h"

#include "os/process.h"
#include "os/streams.h"
#include "runtime/message.h"
#include "runtime/step.h"

#include <stdlib.h>

/* Files go first, so that a reader that never reads cannot cost them their data. */
static enum { LIST, FILES, PIPES, UNLISTED, DONE } pass;
static quietus__stream stream;
static bool list_locked;
static atomic_bool pipe_closed;

static void on_pipe_signal(int signal_number) {
  (void)signal_number;
  if (atomic_load(&quietus__process()->code) == 0)
    atomic_store(&pipe_closed, true);
}

void quietus__hold_pipe_signal(void) { quietus__defer_pipe_signal(on_pipe_signal); }

void quietus__release_pipe_signal(void) {
  if (atomic_load(&pipe_closed))
    quietus__raise_pipe_signal();
}

static void report_loss(const char *why) {
  /* `tool | head` ends quietly, by the signal. */
  bool quiet = stream.has_reader && atomic_load(&pipe_closed);
  if (!quiet && (stream.descriptor == 1 || stream.descriptor == 2))
    quietus__say("output to %s was lost: %s", stream.descriptor == 1 ? "stdout" : "stderr", why);
  else if (!quiet)
    quietus__say("output to the stream on descriptor %d was lost: %s", stream.descriptor, why);
  quietus_fail(EXIT_FAILURE);
}

static void drain_expired(void) {
  quietus__stream_set_aside(&stream);
  report_loss("its flush is stuck");
}

static void drain(quietus__state *state) {
  quietus__step_begin((quietus__step){.kind = "a stream's flush",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .is_foreign = stream.descriptor < 0,
                                      .on_expiry = drain_expired});
  quietus_hook_delivering(stream.only_writes);
  const char *loss = quietus__stream_drain(&stream);
  quietus__step_end();
  if (loss)
    report_loss(loss);
}

/* Its holder has been outside any write for the whole grace. */
static void drain_without_lock(void) {
  quietus__trace("flush: descriptor %d is held; draining it without its lock", stream.descriptor);
  drain(quietus__process());
  quietus__stream_set_aside(&stream);
}

static void flush_stream(quietus__state *state) {
  if (!quietus__stream_try_lock(&stream)) {
    if (!quietus__can_risk_blocking()) {
      drain_without_lock();
      return;
    }
    quietus__step_begin((quietus__step){.kind = "a stream's lock",
                                        .limit_ms = atomic_load(&state->grace_ms),
                                        .waits_for_a_lock = true,
                                        .is_foreign = true,
                                        .on_expiry = drain_without_lock});
    quietus__stream_lock(&stream);
    quietus__step_end();
  }
  drain(state);
  quietus__stream_unlock(&stream);
}

/* Whoever is stuck with the list's lock keeps it from changing just as well. */
static void walk_without_lock(void) {}

static void lock_list(quietus__state *state) {
  quietus__step_begin((quietus__step){.kind = "the list of streams",
                                      .limit_ms = atomic_load(&state->grace_ms),
                                      .waits_for_a_lock = true,
                                      .on_expiry = walk_without_lock});
  quietus__streams_lock_list();
  quietus__step_end();
  list_locked = true;
}

static void report_unreachable(void) {
  quietus__say("output may be lost: another thread keeps the C runtime from flushing its streams");
  quietus_fail(EXIT_FAILURE);
}

static void flush_unlisted(quietus__state *state) {
  if (!quietus__can_risk_blocking()) {
    report_unreachable();
    return;
  }
  quietus__step_begin((quietus__step){.kind = "fflush(NULL)",
                                      .limit_ms = atomic_load(&state->deadline_ms),
                                      .waits_for_a_lock = true,
                                      .is_foreign = true,
                                      .on_expiry = report_unreachable});
  bool delivered = quietus__streams_flush_unlisted();
  quietus__step_end();
  if (!delivered) {
    quietus__say("output to an open stream was lost: the write failed");
    quietus_fail(EXIT_FAILURE);
  }
}

void quietus__flush_streams(quietus__state *state) {
  if (pass == LIST) {
    quietus__trace("flush");
    pass = FILES;
    quietus__streams_refresh();
    lock_list(state);
  }
  for (; pass <= PIPES; pass++, stream = (quietus__stream){0})
    while (quietus__stream_next(&stream))
      if (stream.has_reader == (pass == PIPES))
        flush_stream(state);
  if (list_locked)
    quietus__streams_unlock_list(quietus__was_taken_over());
  list_locked = false;
}

void quietus__flush_unlisted_streams(quietus__state *state) {
  bool is_due = pass == UNLISTED && quietus__streams_may_be_unlisted();
  pass = DONE;
  if (is_due)
    flush_unlisted(state);
}

void quietus__restart_flush(void) { pass = LIST; }
