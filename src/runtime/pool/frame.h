/* A frame is one piece of the user's work on a thread's stack. It tells an exit what that thread is
 * doing, and so how long to wait for it. */
#ifndef QUIETUS_RUNTIME_POOL_FRAME_H
#define QUIETUS_RUNTIME_POOL_FRAME_H

#include "runtime/pool/job.h"

typedef struct quietus__frame {
  struct quietus__frame *outer;
  quietus__job *job;
  const char *name;
  int outer_work;
  bool is_needed, is_region;
} quietus__frame;

static inline bool quietus__is_in_needed_task(const quietus__thread *self) {
  return self->frame && self->frame->is_needed;
}

/* Checks the caller's options and completes them: work inherits from the work that starts it. */
quietus_status quietus__resolve_options(const quietus_task_options *given, quietus__thread *self,
                                        quietus_task_options *resolved);
/* Enter before taking the work off its job: an exit then sees it in one place or the other. False
 * means that the exit is past waiting for it; the frame must be left all the same. */
bool quietus__enter_frame(quietus__thread *self, quietus__frame *frame, quietus__job *job,
                          const char *name, unsigned flags);
void quietus__leave_frame(quietus__thread *self, const quietus__frame *frame);
/* The registry's suspend_frames. */
void quietus__suspend_frames(quietus__thread *self, bool for_good);

#endif
