#include "os/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *text_of(const quietus__path *path) { return (const char *)path; }

quietus__path *quietus__path_make(const char *text) {
  char *here = *text == '/' ? NULL : getcwd(NULL, 0), *whole = NULL;
  if ((*text == '/' || here) &&
      asprintf(&whole, "%s%s%s", here ? here : "", here ? "/" : "", text) < 0)
    whole = NULL;
  free(here);
  return (quietus__path *)whole;
}

void quietus__path_free(quietus__path *path) { free(path); }

bool quietus__path_equal(const quietus__path *left, const quietus__path *right) {
  return strcmp(text_of(left), text_of(right)) == 0;
}

bool quietus__path_remove(const quietus__path *path) {
  return unlink(text_of(path)) == 0 || errno == ENOENT;
}

bool quietus__path_replace(const quietus__path *from, const quietus__path *to) {
  return rename(text_of(from), text_of(to)) == 0;
}
