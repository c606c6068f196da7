// iostreams WAY: output that sits in C++ buffers, which stdio knows nothing of.
#include "ways.h"

#include <quietus/quietus.hpp>

#include <fstream>

int main(int count, char **arguments) {
  require(count >= 2, "usage: iostreams WAY [FILE]\n");
  std::ios::sync_with_stdio(false);
  std::ofstream file(count > 2 ? arguments[2] : "first");
  quietus::flush_at_exit watch(file, "the log");
  file << "hello";
  std::cout << "hello";
  leave_by(arguments[1], 0);
}
