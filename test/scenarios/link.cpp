// link WAY main|worker|both INPUTS OUTPUT: a program shaped like a linker.
//   main    reads the inputs in parallel, resolves their symbols, writes the output and exits 0
//   worker  hits the error limit on a worker, which exits 3
//   both    main exits 0 just as a running task exits 3
#include "ways.h"
#include "witness.h"

#include <atomic>
#include <fstream>
#include <iostream>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace {

constexpr size_t input_count = 8;
constexpr int error_limit = 5, failure_code = 3;

struct linker {
  const char *way = nullptr;
  std::string inputs;
  std::thread::id main_thread = std::this_thread::get_id();
  std::mutex mutex;
  std::map<std::string, size_t> symbols;
  int errors = 0;
  std::atomic<bool> is_failing{false};
};

void read_inputs(void *context, size_t begin, size_t end) {
  linker &link = *static_cast<linker *>(context);
  for (size_t number = begin; number < end; number++) {
    std::ifstream input(link.inputs + "/" + std::to_string(number) + ".txt");
    for (std::string symbol; input >> symbol;) {
      std::lock_guard<std::mutex> guard(link.mutex);
      link.symbols.emplace(symbol, number);
    }
  }
}

// The main thread holds back, so that it is always a worker that reaches the limit.
void report_undefined(void *context, size_t begin, size_t end) {
  linker &link = *static_cast<linker *>(context);
  if (std::this_thread::get_id() == link.main_thread) {
    sleep_ms(1);
    return;
  }
  for (size_t number = begin; number < end; number++) {
    std::unique_lock<std::mutex> guard(link.mutex);
    if (++link.errors > error_limit) {
      guard.unlock();
      sleep_ms(1);
      return;
    }
    std::cerr << "error: undefined symbol\n";
    if (link.errors < error_limit)
      continue;
    std::cout << " too many errors";
    guard.unlock();
    leave_by(link.way, failure_code);
  }
}

void fail_at_once(void *context) {
  linker &link = *static_cast<linker *>(context);
  link.is_failing = true;
  leave_by(link.way, failure_code);
}

// The stream stays open, so that the exit has to flush it.
void write_output(const linker &link, const char *path) {
  FILE *output = fopen(path, "wb");
  require(output != nullptr, "cannot open the output\n");
  for (const auto &symbol : link.symbols)
    fputs((symbol.first + " " + std::to_string(symbol.second) + "\n").c_str(), output);
}

} // namespace

int main(int count, char **arguments) {
  require(count == 5, "usage: link WAY main|worker|both INPUTS OUTPUT\n");
  linker link;
  link.way = arguments[1];
  link.inputs = arguments[3];
  begin_testimony();
  quietus_pool *pool;
  quietus_pool_options options = {4, 0, "linker"};
  require(!quietus_pool_create(&pool, &options), "no pool\n");
  quietus_task_options reading = {"read inputs", 0, 1}, resolving = {"resolve", 0, error_limit};
  quietus_parallel_for(pool, 0, input_count, read_inputs, &link, &reading);
  if (is(arguments[2], "worker"))
    quietus_parallel_for(pool, 0, 1000000, report_undefined, &link, &resolving);
  write_output(link, arguments[4]);
  if (is(arguments[2], "both")) {
    quietus_group *group;
    require(!quietus_group_create(&group, pool), "no group\n");
    quietus_group_run(group, fail_at_once, &link, nullptr);
    while (!link.is_failing)
      std::this_thread::yield();
  }
  leave_by(link.way, 0);
}
