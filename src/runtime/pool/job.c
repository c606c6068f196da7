#include "runtime/pool/job.h"

#include "os/clock.h"

enum { POLLS_PER_CLOCK_READ = 32 };

void quietus__list_job(quietus__stand *stand, quietus__job *job) {
  if (job->link)
    return;
  if (!stand->oldest) {
    stand->end = &stand->oldest;
    atomic_fetch_add(&stand->offer, 1);
  }
  job->next = NULL;
  job->link = stand->end;
  *stand->end = job;
  stand->end = &job->next;
}

void quietus__unlist_job(quietus__stand *stand, quietus__job *job) {
  if (!job->link)
    return;
  *job->link = job->next;
  *(job->next ? &job->next->link : &stand->end) = job->link;
  job->link = NULL;
  if (!stand->oldest)
    atomic_store_explicit(&stand->offer,
                          atomic_load_explicit(&stand->offer, memory_order_relaxed) + 1,
                          memory_order_relaxed);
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

static bool spin_until(quietus__state *state, bool (*ready)(void *argument), void *argument) {
  uint64_t until = 0;
  for (unsigned polls = 1; !quietus__is_stopping(state); polls++) {
    if (ready(argument))
      return true;
    quietus__relax();
    if (polls % POLLS_PER_CLOCK_READ)
      continue;
    uint64_t now = quietus__now_ns();
    if (!until)
      until = now + QUIETUS__SPIN_NS;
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

bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job)) {
  if (spin_until(state, ready, job))
    return true;
  job_wait wait = {job, ready};
  do
    quietus__doze(state, self, is_ready_or_abandoned, &wait, QUIETUS__FOREVER);
  while (!is_ready_or_abandoned(&wait));
  if (!atomic_load(&job->abandoned))
    return true;
  if (quietus__is_exiting_thread(state))
    return ready(job);
  quietus__give_up_work(state, self);
  /* Not quietus__park_forever: the exit may yet be handed to this thread. */
  for (;;)
    quietus__doze(state, self, NULL, NULL, QUIETUS__FOREVER);
}

void quietus__detach(quietus__stand *stand, quietus__job *job, bool unlist) {
  /* A loop's waiter is there from the start. */
  bool needs_lock = unlist || job->is_group;
  if (needs_lock)
    quietus__acquire(&stand->lock);
  if (unlist)
    quietus__unlist_job(stand, job);
  quietus__thread *waiter = atomic_load(&job->waiter);
  bool last = atomic_fetch_sub(&job->attached, 1) == 1;
  if (needs_lock)
    quietus__release(&stand->lock);
  /* Slots are never freed, so a late wakeup is harmless. */
  if (last && waiter)
    quietus__rouse(waiter);
}
