/* All text inside the harness is UTF-8. These are the places where Windows needs telling. */
#ifndef QUIETUS_HARNESS_ENTRY_H
#define QUIETUS_HARNESS_ENTRY_H

#include <stdbool.h>
#include <stdio.h>

/* Each program defines this in place of main. */
int program_main(int count, char **arguments);

/* fopen, but never inherited by a child. */
FILE *open_file(const char *path, const char *mode);

static inline bool can_open(const char *path) {
  FILE *file = open_file(path, "rb");
  if (file)
    fclose(file);
  return file != NULL;
}

#endif
