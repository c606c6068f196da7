#include "peer.h"

#include <llvm/Support/Parallel.h>

namespace {

void start(unsigned threads, unsigned) {
  llvm::parallel::strategy = llvm::hardware_concurrency(threads);
}

void run_loop(loop *work) {
  llvm::parallelFor(0, work->count, [copy = *work](size_t index) { run_item(&copy, index); });
}

void run_tasks(uint32_t *items, size_t count) {
  llvm::parallel::TaskGroup group;
  for (size_t i = 0; i < count; i++)
    group.spawn([item = &items[i]] { run_task(item); });
}

} // namespace

const peer this_peer = {start, run_loop, run_tasks, nullptr};
