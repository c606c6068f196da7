/* Variants: one static part for each thread, or 16 dynamic ones. A stop needs OMP_CANCELLATION. */
#include "peer.h"

#include <omp.h>

static size_t thread_count, parts_per_thread;

static void start(unsigned threads, unsigned variant) {
  thread_count = threads;
  parts_per_thread = variant ? 16 : 1;
  omp_set_num_threads((int)threads);
}

static void run_loop(loop *work) {
  size_t parts = thread_count * parts_per_thread, count = work->count;
  if (parts_per_thread == 1) {
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < parts; i++)
      run_range(work, count * i / parts, count * (i + 1) / parts);
  } else {
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < parts; i++)
      run_range(work, count * i / parts, count * (i + 1) / parts);
  }
}

static void run_until_stopped(void) {
#pragma omp parallel
  for (unsigned thread = (unsigned)omp_get_thread_num();;) {
    if (run_chunk(thread)) {
#pragma omp cancel parallel
    }
#pragma omp cancellation point parallel
  }
  note_stopped();
}

const peer this_peer = {start, run_loop, NULL, run_until_stopped};
