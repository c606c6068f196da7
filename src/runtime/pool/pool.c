/* Pools, and the list by which an exit and a fork reach them. */
#include "os/module.h"
#include "os/process.h"
#include "os/processors.h"
#include "runtime/pool/frame.h"
#include "runtime/pool/group.h"
#include "runtime/pool/worker.h"

#include <stdlib.h>

static void join_idle_workers(void);

static quietus__pool_list own_pools = {.calls = {quietus__run_owed_task, join_idle_workers}};

static void join_idle_workers(void) {
  quietus__acquire(&own_pools.lock);
  for (quietus_pool *pool = own_pools.first; pool; pool = pool->next)
    quietus__join_workers(pool, true);
  quietus__release(&own_pools.lock);
}

/* Any lock may have been held and any list half changed, so nothing of the parent's work is kept.
 */
static void reset_pools_in_child(void) {
  quietus__release(&own_pools.lock);
  atomic_store(&own_pools.owed_tasks, 0);
  own_pools.owed_tasks_run = 0;
  for (quietus_pool *pool = own_pools.first; pool; pool = pool->next) {
    quietus__release(&pool->lock);
    pool->oldest = NULL;
    pool->end = &pool->oldest;
    pool->idle = NULL;
    pool->worker_count = 0;
    atomic_store(&pool->lacks_workers, true);
  }
  const quietus__thread *self = quietus__self();
  for (quietus__frame *frame = self ? self->frame : NULL; frame; frame = frame->outer) {
    frame->job->link = NULL;
    atomic_store(&frame->job->is_abandoned, true);
  }
}

static quietus__pool_list *shared_pools(void) {
  quietus__pool_calls *first = NULL;
  atomic_store(&quietus__threads()->suspend_frames, quietus__suspend_frames);
  if (!atomic_compare_exchange_strong(&quietus__process()->pools, &first, &own_pools.calls))
    return (quietus__pool_list *)(void *)first;
  quietus__call_in_forked_child(reset_pools_in_child);
  return &own_pools;
}

static unsigned at_most(unsigned value, unsigned limit) { return value < limit ? value : limit; }

quietus_status quietus_pool_create(quietus_pool **created, const quietus_pool_options *options) {
  if (!created)
    return QUIETUS_INVALID_ARGUMENT;
  *created = NULL;
  quietus_pool_options chosen = options ? *options : (quietus_pool_options){0};
  if (chosen.threads > QUIETUS_MAX_POOL_THREADS)
    return QUIETUS_LIMIT_REACHED;
  if (!chosen.threads)
    chosen.threads = at_most(quietus__processor_count(), QUIETUS_MAX_POOL_THREADS);
  quietus__thread *self;
  quietus_status status = quietus__enrol(&self);
  if (status != QUIETUS_OK)
    return status;
  quietus_pool *pool = calloc(1, sizeof *pool + chosen.threads * sizeof *pool->workers);
  if (!pool)
    return QUIETUS_NO_RESOURCES;
  pool->threads = quietus__threads();
  pool->list = shared_pools();
  pool->stack_size = chosen.stack_size;
  quietus__set_name(pool->name, chosen.name ? chosen.name : "worker");
  pool->thread_count = chosen.threads;
  pool->lane_count = at_most(chosen.threads, QUIETUS__MOST_LANES);
  pool->end = &pool->oldest;
  status = quietus__start_workers(pool);
  if (status != QUIETUS_OK) {
    quietus__join_workers(pool, false);
    free(pool);
    return status;
  }
  quietus__acquire(&pool->list->lock);
  pool->next = pool->list->first;
  pool->list->first = pool;
  quietus__release(&pool->list->lock);
  *created = pool;
  return QUIETUS_OK;
}

static void unlist_pool(quietus_pool *pool) {
  quietus__acquire(&pool->list->lock);
  quietus_pool **link = &pool->list->first;
  while (*link != pool)
    link = &(*link)->next;
  *link = pool->next;
  quietus__release(&pool->list->lock);
}

static void pass_safe_point(void) {
  quietus__thread *self = quietus__self();
  if (self)
    quietus__park_if_stopped(self, quietus__is_in_needed_task(self));
  else
    quietus_safe_point();
}

void quietus_pool_destroy(quietus_pool *pool) {
  if (!pool || quietus__is_detaching())
    return;
  pass_safe_point();
  if (atomic_load(&pool->threads->stop.exiting))
    return;
  unlist_pool(pool);
  if (quietus__is_inside_loader()) {
    quietus__orphan_workers(pool);
    return;
  }
  quietus__join_workers(pool, false);
  /* An exit that ran one of the pool's tasks may still be letting go of the lock. */
  quietus__acquire(&pool->lock);
  free(pool);
  pass_safe_point();
}

unsigned quietus_pool_threads(const quietus_pool *pool) { return pool ? pool->thread_count : 0; }
