#include "image/elf.h"

#include <stddef.h>

char *elf_file_build_id(const char *path) {
  (void)path;
  return NULL;
}
