/* What the pool's files share. A job is a parallel-for or a group. It is listed in its pool while
 * it has work to hand out; workers attach to a listed job and take from it until it runs dry. The
 * thread that waits for a job works on that job alone, so it never finds itself inside unrelated
 * work. Lock order: the list of pools, then a pool. */
#ifndef QUIETUS_RUNTIME_POOL_JOB_H
#define QUIETUS_RUNTIME_POOL_JOB_H

#include "runtime/state.h"

typedef struct quietus__job {
  struct quietus__job *next, **link; /* under the pool's lock; link is NULL when unlisted */
  /* Each returns when the job has run dry or the helper has to stop. */
  void (*help)(struct quietus__job *job, quietus__thread *self);
  atomic_size_t attached; /* helpers that may still touch the job; changed under the lock */
  _Atomic(quietus__thread *) waiter; /* set under the lock */
  bool is_group;
  atomic_bool abandoned; /* part of it called exit, so it will never finish */
} quietus__job;

/* One piece of the user's work on a thread's stack. */
typedef struct quietus__frame {
  struct quietus__frame *outer;
  quietus__job *job;
  const char *outer_task;
  int outer_work;
  bool in_region;
} quietus__frame;

typedef struct quietus__worker {
  quietus_pool *pool;
  quietus__thread *thread;
  struct quietus__worker *next_sleeper; /* under the pool's lock, like `asleep` */
  atomic_bool asleep;
  bool is_ours_to_join;
} quietus__worker;

struct quietus_pool {
  quietus__state *state;
  quietus_pool *next;
  quietus__lock lock;
  quietus__job *jobs; /* newest first, which finishes nested work before starting more */
  quietus__worker *sleepers;
  atomic_bool has_jobs; /* lets idle workers watch without the lock */
  atomic_uint orphans;  /* workers still to end after a destroy that could not join them */
  unsigned worker_count;
  quietus__worker workers[];
};

/* Under the pool's lock. */
void quietus__list_job(quietus_pool *pool, quietus__job *job);
void quietus__unlist_job(quietus_pool *pool, quietus__job *job);
/* Unlocks the pool, and wakes a sleeping worker if there is work. That one wakes the next. */
void quietus__release_and_wake(quietus_pool *pool);

/* Checks the caller's options and completes them: work inherits from the work that starts it. */
quietus_status quietus__resolve_options(const quietus_task_options *given, quietus__thread *self,
                                        quietus_task_options *resolved);

/* Enter before taking the work off its job: an exit then sees it in one place or the other. False
 * means that the exit is past waiting for it; the frame must be left all the same. */
bool quietus__enter_frame(quietus__state *state, quietus__thread *self, quietus__frame *frame,
                          quietus__job *job, const quietus_task_options *options);
void quietus__leave_frame(quietus__state *state, quietus__thread *self, quietus__frame *frame);
void quietus__abandon_frames(quietus__thread *thread);

/* Whether a thread that is helping should stop taking work and go to its safe point. */
bool quietus__should_yield(quietus__state *state, quietus__thread *self);

/* Polls for a few microseconds at most, and says whether that was enough. */
bool quietus__spin_until(quietus__state *state, bool (*ready)(void *argument), void *argument);
/* Sleeps until `ready`; a safe point. If the job is abandoned it parks for good, except on the
 * exiting thread, where it returns false. */
bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job));
/* The job may be gone as soon as this has been called. */
void quietus__detach(quietus_pool *pool, quietus__job *job);

bool quietus__run_owed_task(void (*before)(const char *name), void (*after)(void));

#endif
