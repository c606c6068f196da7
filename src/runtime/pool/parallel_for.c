/* A range is cut into a share for each processor. A thread takes chunks from its own share first,
 * which touches no line that another is writing, and then from the others'. */
#include "os/clock.h"
#include "os/module.h"
#include "runtime/pool/job.h"
#include "runtime/registry.h"

/* Chunks shrink as a share does, which evens out skewed items. The cap keeps safe points close. */
enum { CHUNKS_PER_THREAD = 4, LARGEST_CHUNK = 4096, SMALLEST_CHUNKS_PER_THREAD = 32 };
enum { MOST_SHARES = 16, HELPERS_LAG_NS = 500 };

typedef struct loop_share {
  _Alignas(QUIETUS__CACHE_LINE) atomic_size_t next;
  size_t end;
} loop_share;

typedef struct parallel_loop {
  quietus__job job;
  quietus__state *state;
  quietus_range_body body;
  void *context;
  quietus_task_options options;
  size_t smallest_chunk, largest_chunk;
  unsigned share_count, chunk_shift;
  loop_share shares[MOST_SHARES];
} parallel_loop;

static size_t lesser(size_t left, size_t right) { return left < right ? left : right; }

/* Says whether there is more than one chunk. */
static bool divide(parallel_loop *loop, const quietus_pool *pool, size_t begin, size_t end) {
  size_t grain = loop->options.grain, count = end - begin, length = count;
  size_t threads = (size_t)pool->worker_count + 1, shares = lesser(pool->processors, MOST_SHARES);
  bool is_divisible = count > (grain ? grain : 1);
  if (is_divisible && shares > 1)
    length = grain ? ((count - 1) / grain / shares + 1) * grain : (count - 1) / shares + 1;
  loop->chunk_shift = 0;
  while (shares << loop->chunk_shift < threads * CHUNKS_PER_THREAD)
    loop->chunk_shift++;
  loop->largest_chunk = grain ? grain : LARGEST_CHUNK;
  loop->smallest_chunk =
      grain ? grain
            : (length >> loop->chunk_shift) / (SMALLEST_CHUNKS_PER_THREAD / CHUNKS_PER_THREAD);
  loop->share_count = 0;
  do {
    loop_share *share = &loop->shares[loop->share_count++];
    atomic_init(&share->next, begin);
    share->end = begin += lesser(length, end - begin);
  } while (begin < end);
  return is_divisible;
}

static bool is_taken(const loop_share *share) {
  return atomic_load_explicit(&share->next, memory_order_relaxed) == share->end;
}

/* True once every chunk of it has been taken; false when the thread has to stop first. */
static bool run_share(const parallel_loop *loop, loop_share *share, quietus__thread *self) {
  /* Relaxed: the stand's lock and `attached` order the bodies' effects. */
  size_t begin = atomic_load_explicit(&share->next, memory_order_relaxed), limit = share->end;
  while (begin < limit) {
    if (quietus__should_yield(loop->state, self))
      return false;
    size_t left = limit - begin, size = (left >> loop->chunk_shift) + 1;
    size = lesser(size < loop->smallest_chunk ? loop->smallest_chunk : size, loop->largest_chunk);
    size_t end = begin + lesser(size, left);
    if (atomic_compare_exchange_weak_explicit(&share->next, &begin, end, memory_order_relaxed,
                                              memory_order_relaxed)) {
      loop->body(loop->context, begin, end);
      begin = end;
    }
  }
  return true;
}

static bool run_shares(parallel_loop *loop, quietus__thread *self, unsigned first) {
  for (unsigned done = 0, at = first; done < loop->share_count; done++) {
    if (!run_share(loop, &loop->shares[at], self))
      return false;
    at = at + 1 < loop->share_count ? at + 1 : 0;
  }
  return true;
}

/* Having finished its own share, a helper leaves. It comes back for the rest if the loop lasts. */
static bool help_loop(quietus__job *job, quietus__thread *self, unsigned seat) {
  parallel_loop *loop = (parallel_loop *)(void *)job;
  quietus__frame frame;
  bool is_dry = false;
  seat %= loop->share_count;
  if (quietus__enter_frame(loop->state, self, &frame, job, loop->options.name,
                           loop->options.flags)) {
    if (is_taken(&loop->shares[seat]))
      is_dry = run_shares(loop, self, seat);
    else
      run_share(loop, &loop->shares[seat], self);
  }
  quietus__leave_frame(loop->state, self, &frame);
  return is_dry;
}

static bool has_no_helpers(void *job) { return !atomic_load(&((quietus__job *)job)->attached); }

/* Two threads on one share stall each other, which the end of a short loop does not repay. */
static void let_helpers_finish(quietus__job *job) {
  if (!has_no_helpers(job))
    for (uint64_t until = quietus__now_ns() + HELPERS_LAG_NS;
         !has_no_helpers(job) && quietus__now_ns() < until;)
      quietus__relax();
}

quietus_status quietus_parallel_for(quietus_pool *pool, size_t begin, size_t end,
                                    quietus_range_body body, void *context,
                                    const quietus_task_options *options) {
  if (!pool || !body || begin > end)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = pool->state;
  quietus__thread *self;
  /* Not initialised as a whole, since most of the shares go unused. */
  parallel_loop loop;
  quietus_status status = quietus__enrol(state, &self);
  if (status != QUIETUS_OK ||
      (status = quietus__resolve_options(options, self, &loop.options)) != 0)
    return status;
  loop.job = (quietus__job){.help = help_loop, .waiter = self};
  loop.state = state;
  loop.body = body;
  loop.context = context;
  /* A worker that was killed may have held a lock. */
  bool shared = divide(&loop, pool, begin, end) && pool->worker_count && !quietus__is_detaching();

  quietus__frame frame;
  while (!quietus__enter_frame(state, self, &frame, &loop.job, loop.options.name,
                               loop.options.flags)) {
    quietus__leave_frame(state, self, &frame);
    quietus__park_if_stopped(state, self);
  }
  quietus__stand *stand = quietus__stand_of(pool, self);
  if (shared) {
    quietus__acquire(&stand->lock);
    quietus__list_job(stand, &loop.job);
    quietus__release(&stand->lock);
    quietus__attract_workers(pool);
  }
  if (run_share(&loop, loop.shares, self))
    let_helpers_finish(&loop.job);
  while (!run_shares(&loop, self, 0))
    quietus__park_if_stopped(state, self);
  if (shared) {
    quietus__acquire(&stand->lock);
    quietus__unlist_job(stand, &loop.job);
    quietus__release(&stand->lock);
  }
  /* A helper that called exit still points at this stack frame, but never looks again. */
  bool finished =
      has_no_helpers(&loop.job) || quietus__await_job(state, self, &loop.job, has_no_helpers);
  quietus__leave_frame(state, self, &frame);
  quietus_safe_point();
  return finished ? QUIETUS_OK : QUIETUS_INVALID_STATE;
}
