/* A range is cut into a share for each thread. A thread takes chunks from its own share first,
 * which keeps its items in its own cache from one loop to the next, and then from the others'. */
#include "os/module.h"
#include "runtime/pool/frame.h"
#include "runtime/pool/worker.h"

/* A chunk is this fraction of what is left of its share, which evens out skewed items. The cap
 * keeps safe points close. */
enum { CHUNKS_PER_SHARE = 4, LARGEST_CHUNK = 4096 };

typedef struct loop_share {
  _Alignas(QUIETUS__CACHE_LINE) atomic_size_t next;
  size_t end;
} loop_share;

typedef struct parallel_loop {
  quietus__job job;
  quietus_pool *pool;
  quietus_range_body body;
  void *context;
  quietus_task_options options;
  loop_share shares[QUIETUS__MOST_LANES];
} parallel_loop;

static size_t lesser(size_t left, size_t right) { return left < right ? left : right; }

/* Says whether there is more than one chunk. */
static bool divide(parallel_loop *loop, size_t begin, size_t end) {
  size_t grain = loop->options.grain ? loop->options.grain : 1, length = end - begin;
  bool is_divisible = length > grain;
  if (is_divisible && loop->pool->lane_count > 1)
    length = ((length - 1) / grain / loop->pool->lane_count + 1) * grain;
  for (unsigned i = 0; i < loop->pool->lane_count; i++) {
    atomic_init(&loop->shares[i].next, begin);
    loop->shares[i].end = begin += lesser(length, end - begin);
  }
  return is_divisible;
}

static size_t chunk_size(const parallel_loop *loop, size_t left) {
  if (loop->options.grain)
    return lesser(loop->options.grain, left);
  size_t threads_on_share = (loop->pool->thread_count - 1) / QUIETUS__MOST_LANES + 1;
  return lesser(left / (CHUNKS_PER_SHARE * threads_on_share) + 1, LARGEST_CHUNK);
}

/* True once every chunk has been taken; false when the thread has to stop first. */
static bool run_chunks(parallel_loop *loop, quietus__thread *self) {
  unsigned lanes = loop->pool->lane_count, first = quietus__lane_of(loop->pool, self);
  for (unsigned i = 0; i < lanes; i++) {
    loop_share *share = &loop->shares[(first + i) % lanes];
    /* Relaxed: the pool's lock and `attached` order the bodies' effects. */
    size_t begin = atomic_load_explicit(&share->next, memory_order_relaxed);
    while (begin < share->end) {
      if (quietus__must_leave_job(loop->pool, self, &loop->job))
        return false;
      size_t end = begin + chunk_size(loop, share->end - begin);
      if (atomic_compare_exchange_weak_explicit(&share->next, &begin, end, memory_order_relaxed,
                                                memory_order_relaxed)) {
        loop->body(loop->context, begin, end);
        begin = end;
      }
    }
  }
  return true;
}

static bool help_loop(quietus__job *job, quietus__thread *self) {
  parallel_loop *loop = (parallel_loop *)(void *)job;
  quietus__frame frame;
  bool is_dry = quietus__enter_frame(self, &frame, job, loop->options.name, loop->options.flags) &&
                run_chunks(loop, self);
  quietus__leave_frame(self, &frame);
  return is_dry;
}

static bool has_no_helpers(quietus__job *job) { return !atomic_load(&job->attached); }

quietus_status quietus_parallel_for(quietus_pool *pool, size_t begin, size_t end,
                                    quietus_range_body body, void *context,
                                    const quietus_task_options *options) {
  if (!pool || !body || begin > end)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__thread *self;
  /* Not initialised as a whole, since most of the shares go unused. */
  parallel_loop loop;
  quietus_status status = quietus__enter_pool(pool, &self);
  if (status != QUIETUS_OK ||
      (status = quietus__resolve_options(options, self, &loop.options)) != 0)
    return status;
  /* A loop is part of the task that runs it, and is needed as much as that is. */
  bool is_midway = quietus__is_in_needed_task(self);
  if (self->frame && !is_midway && !loop.options.flags)
    loop.options.flags = QUIETUS_DISCARDABLE;
  loop.job = (quietus__job){.help = help_loop,
                            .waiter = self,
                            .must_finish = loop.options.flags == QUIETUS_MUST_FINISH,
                            .holds_up_task = is_midway};
  loop.pool = pool;
  loop.body = body;
  loop.context = context;
  /* A worker that was killed may have held a lock. */
  bool is_shared = divide(&loop, begin, end) && pool->thread_count > 1 && !quietus__is_detaching();

  quietus__frame frame;
  while (!quietus__enter_frame(self, &frame, &loop.job, loop.options.name, loop.options.flags)) {
    quietus__leave_frame(self, &frame);
    quietus__park_if_stopped(self, false);
  }
  if (is_shared) {
    quietus__acquire(&pool->lock);
    quietus__list_job(pool, &loop.job);
    quietus__release_and_wake(pool);
  }
  while (!run_chunks(&loop, self))
    quietus__park_if_stopped(self, quietus__is_needed_job(&loop.job));
  if (is_shared) {
    quietus__acquire(&pool->lock);
    quietus__unlist_job(pool, &loop.job);
    quietus__release(&pool->lock);
  }
  /* A helper that called exit still points at this stack frame, but never looks again. */
  bool is_finished =
      has_no_helpers(&loop.job) || quietus__await_job(self, &loop.job, has_no_helpers);
  quietus__leave_frame(self, &frame);
  quietus__park_if_stopped(self, is_midway);
  return is_finished ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}
