#include "support/entry.h"

#include "support/text.h"

#include <stdlib.h>

FILE *open_file(const char *path, const char *mode) {
  char private_mode[8];
  snprintf(private_mode, sizeof private_mode, "%sN", mode);
  wchar_t *wide_path = widen(path), *wide_mode = widen(private_mode);
  FILE *file = _wfopen(wide_path, wide_mode);
  free(wide_mode);
  free(wide_path);
  return file;
}

void let_go_of_streams(void) {}
