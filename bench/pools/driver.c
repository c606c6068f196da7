/* POOL THREADS VARIANT even|skewed|nested|tasks|link|stop COUNT: prints samples, in microseconds.
 */
#include "peer.h"

#include "os/clock.h"
#include "support.h"

#include <stdatomic.h>

enum { SAMPLES = 5, SAMPLE_NS = 6000000, CHUNK_NS = 10000, MOST_THREADS = 64 };
enum { LINK_PASSES = 33, LINK_SCALES = 11 };

static unsigned thread_count;
static bool is_link;
static size_t inner_count;
static atomic_uint arrived, chunks_until_stop;
static atomic_bool has_arrived[MOST_THREADS];
static _Atomic(uint64_t) stop_asked_ns;
static uint64_t stop_took_ns;

static void print_sample(double ns) { printf("%.4f\n", ns / 1000); }

void run_range(void *work, size_t begin, size_t end) {
  const loop copy = *(loop *)work;
  for (; begin < end; begin++)
    run_item(&copy, begin);
}

void run_inner_loop(const loop *outer, size_t index) {
  this_peer.run_loop(&(loop){EVEN, inner_count, outer->items + index * inner_count});
}

void run_task(void *item) { run_item(&(loop){EVEN, 1, item}, 0); }

bool run_chunk(unsigned thread) {
  if (!atomic_load(&has_arrived[thread]) && !atomic_exchange(&has_arrived[thread], true))
    atomic_fetch_add(&arrived, 1);
  /* Chunks vary a little, or the threads would finish theirs in step. */
  uint64_t now = quietus__now_ns();
  for (uint64_t until = now + CHUNK_NS * 3 / 4 + now * 7919 % (CHUNK_NS / 2); now < until;)
    now = quietus__now_ns();
  if (atomic_load(&arrived) < thread_count || atomic_fetch_sub(&chunks_until_stop, 1) != 1)
    return false;
  atomic_store(&stop_asked_ns, quietus__now_ns());
  return true;
}

void note_stopped(void) { stop_took_ns = quietus__now_ns() - atomic_load(&stop_asked_ns); }

static void time_stops(size_t count) {
  for (size_t round = 0; round <= count; round++) {
    for (unsigned i = 0; i < thread_count; i++)
      atomic_store(&has_arrived[i], false);
    atomic_store(&arrived, 0);
    atomic_store(&chunks_until_stop, 40 + (unsigned)round % 7);
    this_peer.run_until_stopped();
    if (round)
      print_sample((double)stop_took_ns);
  }
}

/* A linker's passes: serial stretches between skewed loops, each over anything from all the items
 * down to a thousandth of them. */
static void run_link(const loop *work) {
  for (unsigned pass = 0; pass < LINK_PASSES; pass++) {
    run_range(&(loop){EVEN, work->count >> pass * 7 % LINK_SCALES, work->items}, 0,
              work->count >> pass * 7 % LINK_SCALES);
    this_peer.run_loop(&(loop){SKEWED, work->count >> pass * 3 % LINK_SCALES, work->items});
  }
}

static void run_once(bool as_tasks, loop *work) {
  if (is_link)
    run_link(work);
  else if (as_tasks)
    this_peer.run_tasks(work->items, work->count);
  else
    this_peer.run_loop(work);
}

static void time_work(bool as_tasks, loop_shape shape, size_t count) {
  uint32_t *items = calloc(count, sizeof *items), *expected = calloc(count, sizeof *items);
  inner_count = count / OUTER_ITEMS;
  loop *work = &(loop){shape, shape == NESTED ? OUTER_ITEMS : count, items};
  run_once(as_tasks, work);
  run_range(&(loop){shape == SKEWED ? SKEWED : EVEN, count, expected}, 0, count);
  require(is_link || memcmp(items, expected, count * sizeof *items) == 0,
          "the pool gave a wrong result\n");
  /* The first sample warms up, and finds how many runs fit between two looks at the clock. */
  for (uint64_t sample = 0, batch = 1; sample <= SAMPLES; sample++) {
    uint64_t began = quietus__now_ns(), runs = 0, spent;
    do
      for (uint64_t last = runs + batch; runs < last; runs++)
        run_once(as_tasks, work);
    while ((spent = quietus__now_ns() - began) < SAMPLE_NS);
    batch = runs / 16 + 1;
    if (sample)
      print_sample((double)spent / (double)runs);
  }
  free(expected);
  free(items);
}

int main(int count, char **arguments) {
  require(count == 5, "usage: POOL THREADS VARIANT even|skewed|nested|tasks|link|stop COUNT\n");
  thread_count = (unsigned)atoi(arguments[1]);
  const char *kind = arguments[3];
  is_link = is(kind, "link");
  size_t size = (size_t)atoi(arguments[4]);
  require(thread_count <= MOST_THREADS, "too many threads\n");
  this_peer.start(thread_count, (unsigned)atoi(arguments[2]));
  if (is(kind, "stop"))
    time_stops(size);
  else
    time_work(is(kind, "tasks"),
              is(kind, "skewed")   ? SKEWED
              : is(kind, "nested") ? NESTED
                                   : EVEN,
              size);
  /* Some pools take long to end, or never do. */
  fflush(stdout);
  _Exit(0);
}
