/* Plain threads that watch a flag, and are joined. */
#include "peer.h"

#include "support.h"

#include <stdatomic.h>

static unsigned thread_count;
static atomic_bool is_over;

static void start(unsigned threads, unsigned variant) {
  (void)variant;
  thread_count = threads;
}

THREAD(run_chunks) {
  while (!atomic_load(&is_over))
    if (run_chunk((unsigned)(uintptr_t)context))
      atomic_store(&is_over, true);
  return 0;
}

static void run_until_stopped(void) {
  thread_handle threads[64];
  atomic_store(&is_over, false);
  for (uintptr_t i = 1; i < thread_count; i++)
    threads[i] = start_thread(run_chunks, (void *)i);
  run_chunks(NULL);
  for (unsigned i = 1; i < thread_count; i++)
    join_thread(threads[i]);
  note_stopped();
}

const peer this_peer = {start, NULL, NULL, run_until_stopped};
