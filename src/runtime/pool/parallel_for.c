#include "os/module.h"
#include "runtime/parking.h"
#include "runtime/pool/job.h"
#include "runtime/registry.h"

/* Chunks shrink as the range does, which evens out skewed items. The cap keeps safe points close.
 */
enum { CHUNKS_PER_THREAD = 4, LARGEST_CHUNK = 4096 };

typedef struct loop {
  quietus__job job;
  quietus_pool *pool;
  quietus_range_body body;
  void *context;
  quietus_task_options options;
  size_t end;
  _Alignas(64) atomic_size_t next;
} loop;

static size_t chunk_size(const loop *range, size_t left) {
  size_t size = range->options.grain;
  if (!size) {
    size = left / (CHUNKS_PER_THREAD * ((size_t)range->pool->worker_count + 1)) + 1;
    size = size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
  }
  return size < left ? size : left;
}

/* True once every chunk has been taken; false when the thread has to stop first. */
static bool run_chunks(loop *range, quietus__thread *self) {
  /* Relaxed: the pool's lock and `attached` order the bodies' effects. */
  size_t begin = atomic_load_explicit(&range->next, memory_order_relaxed);
  while (begin < range->end) {
    if (quietus__should_yield(range->pool->state, self))
      return false;
    size_t end = begin + chunk_size(range, range->end - begin);
    if (atomic_compare_exchange_weak_explicit(&range->next, &begin, end, memory_order_relaxed,
                                              memory_order_relaxed)) {
      range->body(range->context, begin, end);
      begin = atomic_load_explicit(&range->next, memory_order_relaxed);
    }
  }
  return true;
}

static void unlist(loop *range) {
  quietus__acquire(&range->pool->lock);
  quietus__unlist_job(range->pool, &range->job);
  quietus__release(&range->pool->lock);
}

static void help(quietus__job *job, quietus__thread *self) {
  loop *range = (loop *)(void *)job;
  quietus__state *state = range->pool->state;
  quietus__frame frame;
  if (quietus__enter_frame(state, self, &frame, job, &range->options) && run_chunks(range, self))
    unlist(range);
  quietus__leave_frame(state, self, &frame);
}

static bool has_no_helpers(void *job) { return !atomic_load(&((quietus__job *)job)->attached); }

quietus_status quietus_parallel_for(quietus_pool *pool, size_t begin, size_t end,
                                    quietus_range_body body, void *context,
                                    const quietus_task_options *options) {
  if (!pool || !body || begin > end)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = pool->state;
  quietus__thread *self;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK)
    return status;
  loop range = {.job = {.help = help, .waiter = self},
                .pool = pool,
                .body = body,
                .context = context,
                .end = end,
                .next = begin};
  status = quietus__resolve_options(options, self, &range.options);
  if (status != QUIETUS_OK)
    return status;

  quietus__frame frame;
  while (!quietus__enter_frame(state, self, &frame, &range.job, &range.options)) {
    quietus__leave_frame(state, self, &frame);
    quietus__park_if_stopped(state, self);
  }
  /* A worker that was killed may have held the pool's lock. */
  bool shared = pool->worker_count && chunk_size(&range, end - begin) < end - begin &&
                !quietus__is_detaching();
  if (shared) {
    quietus__acquire(&pool->lock);
    quietus__list_job(pool, &range.job);
    quietus__release_and_wake(pool);
  }
  while (!run_chunks(&range, self))
    quietus__park_if_stopped(state, self);
  if (shared)
    unlist(&range);
  /* A helper that called exit still points at this stack frame, but never looks again. */
  bool finished = quietus__await_job(state, self, &range.job, has_no_helpers);
  quietus__leave_frame(state, self, &frame);
  quietus_safe_point();
  return finished ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}
