// Variants: the automatic partitioner, the static one, and the simple one with 16 chunks a thread.
// For a stop: cancel and finalize, or cancel alone.
#include "peer.h"

#include <oneapi/tbb.h>

#include <optional>

namespace {

unsigned thread_count, chosen;
std::optional<tbb::task_arena> arena;

void start(unsigned threads, unsigned variant) {
  thread_count = threads;
  chosen = variant;
  static tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  if (static_cast<int>(threads) != tbb::info::default_concurrency())
    arena.emplace(static_cast<int>(threads));
}

template <class Body> void in_arena(const Body &body) {
  if (arena)
    arena->execute(body);
  else
    body();
}

void run_loop(loop *work) {
  using range = tbb::blocked_range<size_t>;
  auto body = [work](const range &part) { run_range(work, part.begin(), part.end()); };
  in_arena([&] {
    if (chosen == 0)
      tbb::parallel_for(range(0, work->count), body);
    else if (chosen == 1)
      tbb::parallel_for(range(0, work->count), body, tbb::static_partitioner());
    else
      tbb::parallel_for(range(0, work->count, work->count / 16 / thread_count + 1), body,
                        tbb::simple_partitioner());
  });
}

void run_tasks(uint32_t *items, size_t count) {
  tbb::task_group group;
  for (size_t i = 0; i < count; i++)
    group.run([item = &items[i]] { run_task(item); });
  group.wait();
}

void run_until_stopped() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  in_arena([] {
    tbb::task_group_context context;
    tbb::parallel_for(
        0U, thread_count,
        [&](unsigned thread) {
          while (!context.is_group_execution_cancelled())
            if (run_chunk(thread))
              context.cancel_group_execution();
        },
        tbb::simple_partitioner(), context);
  });
  if (chosen == 0 && arena)
    arena->terminate();
  if (chosen == 0)
    tbb::finalize(scheduler);
  note_stopped();
}

} // namespace

const peer this_peer = {start, run_loop, run_tasks, run_until_stopped};
