// churn WAY: the natural reproducer. Four threads allocate and free without pause as main leaves,
// and <iostream> gives the C++ library a destructor to run. Our strategies use the pool.
#include "ways.h"
#include "witness.h"

#include <atomic>
#include <iostream>
#include <thread>

static std::atomic<int> started;

static void churn(void *) {
  for (unsigned round = 0;; round++) {
    void *volatile block = malloc(16 + round % 512);
    free(block);
    if (round == 100)
      started++;
    quietus_safe_point();
  }
}

int main(int count, char **arguments) {
  constexpr int threads = 4;
  require(count == 2, "usage: churn WAY\n");
  begin_testimony();
  std::cout << std::string();
  if (is_raw(arguments[1])) {
    for (int i = 0; i < threads; i++)
      std::thread(churn, nullptr).detach();
  } else {
    quietus_pool *pool;
    quietus_group *group;
    quietus_pool_options options = {threads + 1, 0, nullptr};
    quietus_task_options task = {"churn", 0, 0};
    require(!quietus_pool_create(&pool, &options) && !quietus_group_create(&group, pool),
            "no pool\n");
    for (int i = 0; i < threads; i++)
      quietus_group_run(group, churn, nullptr, &task);
  }
  while (started < threads)
    sleep_ms(1);
  leave_by(arguments[1], 0);
}
