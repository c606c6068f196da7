#include "schedule/scratch.h"

#include "support/files.h"
#include "support/temporary.h"

#include <inttypes.h>

static char *spare;
static uint64_t fresh_mode;

char *take_scratch(bool may_reuse) {
  static uint64_t serial;
  char *path = may_reuse ? spare : NULL;
  if (path) {
    spare = NULL;
    return path;
  }
  path = format_text("%s/%" PRIu64, temporary_directory(), ++serial);
  if (!make_directories(path))
    fatal("cannot make the scratch directory %s", path);
  if (!fresh_mode)
    fresh_mode = mode_of(path);
  return path;
}

static bool is_as_new(const char *path) {
  if (mode_of(path) != fresh_mode)
    return false;
  char **names = list_directory(path);
  bool is_empty = !names;
  free_texts(names);
  return is_empty;
}

void return_scratch(char *path, bool may_reuse) {
  if (may_reuse && !spare && is_as_new(path)) {
    spare = path;
    return;
  }
  remove_tree(path);
  free(path);
}
