#include "cycle/spawn.windows.h"

#include "support/quoting.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

tree_failure system_failure(const char *action) {
  DWORD error = GetLastError();
  wchar_t wide[256] = {0};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, error, 0, wide,
                 COUNT_OF(wide), NULL);
  char *text = narrow(wide);
  text[strcspn(text, "\r\n")] = '\0';
  /* Wine gives the first of these when an address that it needs happens to be taken. */
  tree_failure failure = {format_text("%s: %s (error %lu)", action, text, error),
                          error == ERROR_INTERNAL_ERROR || error == ERROR_NOT_ENOUGH_MEMORY ||
                              error == ERROR_NO_SYSTEM_RESOURCES ||
                              error == ERROR_COMMITMENT_LIMIT || error == ERROR_SHARING_VIOLATION};
  free(text);
  return failure;
}

static char *read_variable(const char *name) {
  wchar_t *wide_name = widen(name);
  DWORD size = GetEnvironmentVariableW(wide_name, NULL, 0);
  wchar_t *wide_value = allocate(((size_t)size + 1) * sizeof *wide_value);
  GetEnvironmentVariableW(wide_name, wide_value, size);
  char *value = size ? narrow(wide_value) : NULL;
  free(wide_value);
  free(wide_name);
  return value;
}

/* With a list to undo it by. A NULL value removes the variable. */
static void set_variable(const char *name, const char *value, json_t *undo) {
  char *old = undo ? read_variable(name) : NULL;
  if (undo)
    json_array_insert_new(undo, 0, json_pack("[ss?]", name, old));
  wchar_t *wide_name = widen(name), *wide_value = value ? widen(value) : NULL;
  SetEnvironmentVariableW(wide_name, wide_value);
  free(wide_value);
  free(wide_name);
  free(old);
}

/* The system keeps our own block sorted and free of duplicates, so the child gets that. */
static json_t *lend_environment(const json_t *request) {
  json_t *undo = json_array();
  FOR_EACH (entry, field(request, "environment")) {
    char *name = copy_text(as_text(entry)), *equals = strchr(name, '=');
    *equals = '\0';
    set_variable(name, equals + 1, undo);
    free(name);
  }
  const json_t *libraries = field(request, "library_path");
  for (size_t i = json_array_size(libraries); i-- > 0;) {
    char *old = read_variable("PATH");
    char *path = format_text("%s;%s", as_text(json_array_get(libraries, i)), old ? old : "");
    set_variable("PATH", path, undo);
    free(path);
    free(old);
  }
  return undo;
}

bool spawn(const json_t *request, const HANDLE streams[3], PROCESS_INFORMATION *child,
           tree_failure *failure) {
  STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
  startup.hStdInput = streams ? streams[0] : GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = streams ? streams[1] : GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = streams ? streams[2] : GetStdHandle(STD_ERROR_HANDLE);
  char *line = windows_command_line(field(request, "arguments"));
  wchar_t *program = widen(text_field(request, "program")), *wide_line = widen(line);
  wchar_t *directory = widen(text_field(request, "directory"));
  json_t *undo = lend_environment(request);
  bool started = CreateProcessW(program, wide_line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL,
                                *directory ? directory : NULL, &startup, child);
  if (!started)
    *failure = system_failure("CreateProcess");
  FOR_EACH (pair, undo)
    set_variable(as_text(json_array_get(pair, 0)), json_string_value(json_array_get(pair, 1)),
                 NULL);
  json_decref(undo);
  free(directory);
  free(wide_line);
  free(program);
  free(line);
  return started;
}
