#include "runtime/pool/job.h"

#include "os/clock.h"

enum { POLLS_PER_CLOCK_READ = 32, MOST_WOKEN_AT_ONCE = 2 };

static void renew_offer(quietus_pool *pool) {
  unsigned next_even = (atomic_load_explicit(&pool->offer, memory_order_relaxed) | 1) + 1;
  atomic_store_explicit(&pool->offer, next_even + (pool->jobs != NULL), memory_order_relaxed);
}

void quietus__list_job(quietus_pool *pool, quietus__job *job) {
  if (job->link)
    return;
  job->next = pool->jobs;
  job->link = &pool->jobs;
  pool->jobs = job;
  if (job->next)
    job->next->link = &job->next;
  else
    renew_offer(pool);
}

void quietus__unlist_job(quietus_pool *pool, quietus__job *job) {
  if (!job->link)
    return;
  *job->link = job->next;
  if (job->next)
    job->next->link = job->link;
  job->link = NULL;
  if (!pool->jobs)
    renew_offer(pool);
}

void quietus__release_and_wake(quietus_pool *pool, unsigned watchers_wanted) {
  quietus__thread *woken[MOST_WOKEN_AT_ONCE];
  unsigned count = 0;
  for (; count < MOST_WOKEN_AT_ONCE && pool->jobs && pool->sleepers &&
         pool->watchers < watchers_wanted;
       pool->watchers++) {
    quietus__worker *sleeper = pool->sleepers;
    pool->sleepers = sleeper->next_sleeper;
    woken[count++] = sleeper->thread;
    atomic_store(&sleeper->asleep, false);
  }
  quietus__release(&pool->lock);
  while (count)
    quietus__rouse(woken[--count]);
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

void quietus__spin_for(unsigned duration_ns) {
  for (uint64_t until = quietus__now_ns() + duration_ns; quietus__now_ns() < until;)
    quietus__relax();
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

static bool never(void *argument) {
  (void)argument;
  return false;
}

bool quietus__await_job(quietus__state *state, quietus__thread *self, quietus__job *job,
                        bool (*ready)(void *job)) {
  if (spin_until(state, ready, job))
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

void quietus__detach_and_release(quietus_pool *pool, quietus__job *job) {
  quietus__thread *waiter = atomic_load(&job->waiter);
  bool last = atomic_fetch_sub(&job->attached, 1) == 1;
  quietus__release(&pool->lock);
  /* Slots are never freed, so a late wakeup is harmless. */
  if (last && waiter)
    quietus__rouse(waiter);
}
