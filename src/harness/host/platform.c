#include "host/platform.h"

#include "support/files.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

platform *native_platform(void) {
  static platform native = {.is_windows = HOST_IS_WINDOWS, .use_lock = -1};
  return &native;
}

const char *platform_name(const platform *where) {
  return where->is_wine ? "wine" : where->is_windows ? "windows" : "linux";
}

json_t *runner_launch(const platform *where) {
  json_t *launch = where->is_wine ? wine_launch(where) : json_object();
  char *runner = helper_path(where->is_windows ? "quietus-runner.exe" : "quietus-runner");
  json_array_append_new(array_field(launch, "words"), json_string_nocheck(runner));
  free(runner);
  return launch;
}

char *probe_path(const platform *where) {
  char *path = helper_path(where->is_windows ? "quietus-probe.dll" : "quietus-probe.so");
  char *seen = to_program_path(where, path);
  free(path);
  return seen;
}

char *to_program_path(const platform *where, const char *path) {
  if (!where->is_windows)
    return copy_text(path);
  char *turned = replace_all(path, "/", "\\");
  char *whole = format_text("%s%s", where->is_wine && *path == '/' ? "Z:" : "", turned);
  free(turned);
  return whole;
}

/* Wine reports a name in the case that it was asked for, which the disk may not have. */
static char *match_case(char *path) {
  if (is_file(path) || is_directory(path))
    return path;
  char *directory = match_case(directory_of(path));
  json_t *names = list_directory(directory);
  const char *name = base_name(path);
  FOR_EACH (candidate, names)
    if (same_letters(as_text(candidate), name))
      name = as_text(candidate);
  char *matched = format_text("%s/%s", directory, name);
  json_decref(names);
  free(directory);
  free(path);
  return matched;
}

char *to_host_path(const platform *where, const char *path) {
  if (!where->is_wine || !*path || path[1] != ':')
    return copy_text(path);
  char *rest = replace_all(path + 2, "\\", "/");
  int drive = tolower((unsigned char)*path);
  char *whole = drive == 'z' ? copy_text(rest)
                             : format_text("%s/dosdevices/%c:%s", where->prefix, drive, rest);
  free(rest);
  return match_case(whole);
}

static void localise(const platform *where, json_t *path, json_t *known) {
  if (!json_is_string(path))
    return;
  if (!field(known, as_text(path))) {
    char *local = to_host_path(where, as_text(path));
    set_text(known, as_text(path), local);
    free(local);
  }
  json_string_set(path, text_field(known, as_text(path)));
}

static void localise_within(const platform *where, json_t *value, json_t *known) {
  FOR_EACH (item, value)
    localise_within(where, item, known);
  localise(where, field(value, "module"), known);
  FOR_EACH (path, field(value, "modules"))
    localise(where, path, known);
  const char *key;
  json_t *member;
  json_object_foreach (value, key, member)
    localise_within(where, member, known);
}

void localise_paths(const platform *where, json_t *record) {
  if (!where->is_wine)
    return;
  json_t *known = json_object();
  localise_within(where, record, known);
  json_decref(known);
}
