#include "cycle/spawn.windows.h"

#include "support/quoting.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

spawn_failure system_failure(const char *action) {
  DWORD error = GetLastError();
  wchar_t wide[256] = {0};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, error, 0, wide,
                 COUNT_OF(wide), NULL);
  char *text = narrow(wide);
  text[strcspn(text, "\r\n")] = '\0';
  /* Wine gives the first of these when an address that it needs happens to be taken. */
  spawn_failure failure = {format_text("%s: %s (error %lu)", action, text, error),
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

typedef struct variable {
  char *name, *value;
} variable;

/* A NULL value removes the variable. */
static void set_variable(const char *name, const char *value) {
  wchar_t *wide_name = widen(name), *wide_value = value ? widen(value) : NULL;
  SetEnvironmentVariableW(wide_name, wide_value);
  free(wide_value);
  free(wide_name);
}

/* The system keeps our own block sorted and free of duplicates, so the child gets that. Returns the
 * values that were replaced. */
static variable *lend_environment(const cycle_request *request) {
  variable *replaced = NULL;
  FOR_EACH_TEXT (entry, request->variables) {
    char *name = format_text("%.*s", (int)strcspn(entry, "="), entry);
    APPEND(replaced, (variable){name, read_variable(name)});
    set_variable(name, entry + strlen(name) + 1);
  }
  if (request->library_path) {
    char *old = read_variable("PATH"), *added = join_texts(request->library_path, ";");
    char *path = format_text("%s;%s", added, or_empty(old));
    APPEND(replaced, (variable){copy_text("PATH"), old});
    set_variable("PATH", path);
    free(path);
    free(added);
  }
  return replaced;
}

static void restore_environment(variable *replaced) {
  for (size_t i = length_of(replaced); i-- > 0;) {
    set_variable(replaced[i].name, replaced[i].value);
    free(replaced[i].name);
    free(replaced[i].value);
  }
  arrfree(replaced);
}

bool spawn(const cycle_request *request, const HANDLE streams[3], PROCESS_INFORMATION *child,
           spawn_failure *failure) {
  STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
  startup.hStdInput = streams ? streams[0] : GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = streams ? streams[1] : GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = streams ? streams[2] : GetStdHandle(STD_ERROR_HANDLE);
  char *line = windows_command_line(request->arguments);
  wchar_t *program = widen(request->program), *wide_line = widen(line);
  wchar_t *directory = widen(or_empty(request->directory));
  variable *replaced = lend_environment(request);
  bool started = CreateProcessW(program, wide_line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL,
                                *directory ? directory : NULL, &startup, child);
  if (!started)
    *failure = system_failure("CreateProcess");
  restore_environment(replaced);
  free(directory);
  free(wide_line);
  free(program);
  free(line);
  return started;
}
