#include "runtime/pool/job.h"

#include "os/clock.h"
#include "runtime/parking.h"

/* Long enough to bridge the gap between two loops, short enough that an idle pool costs nothing. */
enum { SPIN_US = 50, POLLS_PER_CLOCK_READ = 64 };

void quietus__list_job(quietus_pool *pool, quietus__job *job) {
  if (job->link)
    return;
  job->next = pool->jobs;
  if (job->next)
    job->next->link = &job->next;
  job->link = &pool->jobs;
  pool->jobs = job;
  atomic_store_explicit(&pool->has_jobs, true, memory_order_relaxed);
}

void quietus__unlist_job(quietus_pool *pool, quietus__job *job) {
  if (!job->link)
    return;
  *job->link = job->next;
  if (job->next)
    job->next->link = job->link;
  job->link = NULL;
  atomic_store_explicit(&pool->has_jobs, pool->jobs != NULL, memory_order_relaxed);
}

void quietus__release_and_wake(quietus_pool *pool) {
  quietus__worker *sleeper = pool->jobs ? pool->sleepers : NULL;
  quietus__thread *thread = NULL;
  if (sleeper) {
    pool->sleepers = sleeper->next_sleeper;
    thread = sleeper->thread;
    atomic_store(&sleeper->asleep, false);
  }
  quietus__release(&pool->lock);
  if (thread)
    quietus__rouse(thread);
}

quietus_status quietus__resolve_options(const quietus_task_options *given, quietus__thread *self,
                                        quietus_task_options *resolved) {
  *resolved = given ? *given : (quietus_task_options){0};
  if (resolved->flags != 0 && resolved->flags != QUIETUS_DISCARDABLE &&
      resolved->flags != QUIETUS_MUST_FINISH)
    return QUIETUS_INVALID_ARGUMENT;
  /* Otherwise a region could wait for ever on a worker that parked halfway through its work. */
  if (atomic_load_explicit(&self->regions, memory_order_relaxed))
    resolved->flags = QUIETUS_MUST_FINISH;
  if (!resolved->name)
    resolved->name = "unnamed task";
  return QUIETUS_OK;
}

bool quietus__enter_frame(quietus__state *state, quietus__thread *self, quietus__frame *frame,
                          quietus__job *job, const quietus_task_options *options) {
  *frame = (quietus__frame){.outer = self->frame,
                            .job = job,
                            .outer_task = atomic_load_explicit(&self->task, memory_order_relaxed),
                            .outer_work = atomic_load_explicit(&self->work, memory_order_relaxed),
                            .in_region = options->flags == QUIETUS_MUST_FINISH};
  self->frame = frame;
  atomic_store_explicit(&self->task, options->name, memory_order_release);
  /* Sequentially consistent: either an exit sees this, or the caller's next look at the stop does.
   */
  if (options->flags != QUIETUS_DISCARDABLE)
    atomic_store(&self->work, QUIETUS__NEEDED_WORK);
  else if (frame->outer_work == QUIETUS__OUR_CODE)
    atomic_store(&self->work, QUIETUS__DISCARDABLE_WORK);
  return !frame->in_region || quietus__enter_region(state, self, options->name);
}

void quietus__leave_frame(quietus__state *state, quietus__thread *self, quietus__frame *frame) {
  if (frame->in_region)
    quietus__leave_region(state, self);
  /* Release: an exit that sees the work end also sees the failure that it recorded. */
  atomic_store_explicit(&self->work, frame->outer_work, memory_order_release);
  atomic_store_explicit(&self->task, frame->outer_task, memory_order_release);
  self->frame = frame->outer;
}

void quietus__abandon_frames(quietus__thread *thread) {
  for (quietus__frame *frame = thread->frame; frame; frame = frame->outer) {
    atomic_store(&frame->job->abandoned, true);
    quietus__thread *waiter = atomic_load(&frame->job->waiter);
    if (waiter)
      quietus__rouse(waiter);
  }
  thread->frame = NULL;
}

bool quietus__should_yield(quietus__state *state, quietus__thread *self) {
  return quietus__is_stopping(state) && quietus__must_stop(state, self);
}

bool quietus__spin_until(quietus__state *state, bool (*ready)(void *argument), void *argument) {
  uint64_t until = 0;
  for (unsigned polls = 1; !quietus__is_stopping(state); polls++) {
    if (ready(argument))
      return true;
    if (polls % POLLS_PER_CLOCK_READ)
      continue;
    uint64_t now = quietus__now_us();
    if (!until)
      until = now + SPIN_US;
    if (now >= until)
      break;
  }
  return false;
}

typedef struct job_wait {
  quietus__job *job;
  bool (*ready)(void *job);
} job_wait;

static bool is_ready_or_abandoned(void *argument) {
  job_wait *wait = argument;
  return wait->ready(wait->job) || atomic_load(&wait->job->abandoned);
}

static bool never(void *argument) {
  (void)argument;
  return false;
}

bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job)) {
  if (quietus__spin_until(state, ready, job))
    return true;
  job_wait wait = {job, ready};
  do
    quietus__doze(state, self, is_ready_or_abandoned, &wait);
  while (!is_ready_or_abandoned(&wait));
  if (!atomic_load(&job->abandoned))
    return true;
  if (quietus__is_exiting_thread(state))
    return ready(job);
  quietus__give_up_work(state, self);
  /* Not quietus__park_forever: the exit may yet be handed to this thread. */
  for (;;)
    quietus__doze(state, self, never, NULL);
}

void quietus__detach(quietus_pool *pool, quietus__job *job) {
  quietus__acquire(&pool->lock);
  quietus__thread *waiter = atomic_load(&job->waiter);
  bool last = atomic_fetch_sub(&job->attached, 1) == 1;
  quietus__release(&pool->lock);
  /* Slots are never freed, so a late wakeup is harmless. */
  if (last && waiter)
    quietus__rouse(waiter);
}
