#include "support/entry.h"

FILE *open_file(const char *path, const char *mode) {
  char private_mode[8];
  snprintf(private_mode, sizeof private_mode, "%se", mode);
  return fopen(path, private_mode);
}
