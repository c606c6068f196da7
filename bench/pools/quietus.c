#include "peer.h"

#include "support.h"

#include <quietus/quietus.h>

#include <stdatomic.h>

static quietus_pool *pool;
static atomic_bool is_over;

static void start(unsigned threads, unsigned variant) {
  require(!variant && !quietus_pool_create(&pool, &(quietus_pool_options){.threads = threads}),
          "no pool\n");
}

static void run_loop(loop *work) {
  quietus_parallel_for(pool, 0, work->count, run_range, work, NULL);
}

static void run_tasks(uint32_t *items, size_t count) {
  quietus_group *group;
  quietus_group_create(&group, pool);
  for (size_t i = 0; i < count; i++)
    quietus_group_run(group, run_task, &items[i], NULL);
  quietus_group_destroy(group);
}

static void run_chunks(void *unused, size_t thread, size_t end) {
  (void)unused;
  (void)end;
  for (; !atomic_load(&is_over); quietus_safe_point())
    if (run_chunk((unsigned)thread)) {
      require(quietus_quiesce(0, NULL) == QUIETUS_OK, "a thread did not stop\n");
      note_stopped();
      atomic_store(&is_over, true);
      quietus_resume();
    }
}

static void run_until_stopped(void) {
  atomic_store(&is_over, false);
  quietus_parallel_for(pool, 0, quietus_pool_threads(pool), run_chunks, NULL,
                       &(quietus_task_options){.grain = 1});
}

const peer this_peer = {start, run_loop, run_tasks, run_until_stopped};
