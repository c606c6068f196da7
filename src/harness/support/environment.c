#include "support/environment.h"

#include "support/files.h"

#include <string.h>

char *get_variable(const char *name) {
  char probe[1];
  size_t size = sizeof probe;
  int result = uv_os_getenv(name, probe, &size);
  if (result != 0 && result != UV_ENOBUFS)
    return NULL;
  char *value = allocate(++size);
  uv_os_getenv(name, value, &size);
  return value;
}

char **split_variable(const char *name, const char *separators) {
  char **pieces = NULL;
  char *value = get_variable(name);
  for (const char *at = value; at && *at; at += strspn(at, separators)) {
    size_t length = strcspn(at, separators);
    if (length)
      append_formatted(&pieces, "%.*s", (int)length, at);
    at += length;
  }
  free(value);
  return pieces;
}

char *find_on_path(const char *name) {
  char **directories = split_variable("PATH", HOST_IS_WINDOWS ? ";" : ":");
  char *found = NULL;
  FOR_EACH_TEXT (directory, directories)
    for (int suffixed = 0; !found && suffixed <= HOST_IS_WINDOWS; suffixed++) {
      char *candidate = format_text("%s/%s%s", directory, name, suffixed ? ".exe" : "");
      if (is_executable(candidate))
        found = absolute_path(candidate, NULL);
      free(candidate);
    }
  free_texts(directories);
  return found;
}

char *helper_path(const char *name) {
  char self[LONGEST_PATH] = "";
  size_t size = sizeof self;
  uv_exepath(self, &size);
  char *directory = directory_of(self);
  char *path = format_text("%s/" HELPERS_FROM_COMMAND "/%s", directory, name);
  uv_fs_t request;
  if (uv_fs_realpath(NULL, &request, path, NULL) != 0)
    fatal("%s is missing%s", path,
          !HOST_IS_WINDOWS && (strstr(name, ".exe") || strstr(name, ".dll"))
              ? ": this quietus was built without its Windows side; run ci/setup and build again"
              : "; install quietus again");
  char *real = copy_text(request.ptr);
  uv_fs_req_cleanup(&request);
  free(path);
  free(directory);
  return real;
}
