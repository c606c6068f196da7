/* Variants: 1, 4 or 16 tiles for each thread. It cannot nest, so inner loops run serially. */
#include "peer.h"

#include <pthreadpool.h>

static pthreadpool_t pool;
static size_t tiles;
static bool is_nesting;

static void start(unsigned threads, unsigned variant) {
  pool = pthreadpool_create(threads);
  tiles = (size_t)threads << 2 * variant;
}

static void run_tile(void *work, size_t begin, size_t size) {
  run_range(work, begin, begin + size);
}

static void run_loop(loop *work) {
  if (work->shape == NESTED)
    is_nesting = true;
  if (is_nesting && work->shape != NESTED)
    run_range(work, 0, work->count);
  else
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, work, work->count,
                                       (work->count + tiles - 1) / tiles, 0);
}

const peer this_peer = {start, run_loop, NULL, NULL};
