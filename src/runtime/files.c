#include "os/paths.h"
#include "runtime/state.h"

#include <errno.h>

/* The exit empties the slots without the lock, and perhaps from a signal handler. */
static bool remove_files(quietus__state *state) {
  bool all_gone = true;
  for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++) {
    const quietus__path *path = atomic_exchange(&state->temporary_files[i], NULL);
    all_gone = (!path || quietus__path_remove(path)) && all_gone;
  }
  return all_gone;
}

quietus_status quietus_remove_at_exit(const char *path) {
  if (!path || !*path)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = quietus__process();
  quietus__path *resolved = quietus__path_make(path);
  /* Once the exit is past waiting for regions this parks, so the file is never made. */
  quietus_status status =
      resolved ? quietus_must_finish_begin("register a file") : QUIETUS_NO_RESOURCES;
  bool stored = false;
  if (status == QUIETUS_OK) {
    atomic_store(&state->remove_files, remove_files);
    for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES && !stored; i++) {
      quietus__path *vacant = NULL;
      stored = atomic_compare_exchange_strong(&state->temporary_files[i], &vacant, resolved);
    }
    quietus_must_finish_end();
  }
  if (!stored && resolved)
    quietus__path_free(resolved);
  return stored ? QUIETUS_OK : status == QUIETUS_OK ? QUIETUS_LIMIT_REACHED : status;
}

static bool forget(quietus__state *state, const quietus__path *path) {
  bool found = false;
  for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++) {
    /* The lock keeps another caller from freeing the path while it is compared. */
    if (!atomic_load(&state->temporary_files[i]))
      continue;
    quietus__acquire(&state->files_lock);
    quietus__path *stored = atomic_load(&state->temporary_files[i]);
    bool taken = stored && quietus__path_equal(stored, path) &&
                 atomic_compare_exchange_strong(&state->temporary_files[i], &stored, NULL);
    quietus__release(&state->files_lock);
    if (taken)
      quietus__path_free(stored);
    found = found || taken;
  }
  return found;
}

quietus_status quietus_keep_file(const char *path) {
  quietus__path *resolved = path && *path ? quietus__path_make(path) : NULL;
  if (!resolved)
    return path && *path ? QUIETUS_NO_RESOURCES : QUIETUS_INVALID_ARGUMENT;
  bool found = forget(quietus__process(), resolved);
  quietus__path_free(resolved);
  return found ? QUIETUS_OK : QUIETUS_INVALID_ARGUMENT;
}

quietus_status quietus_commit_file(const char *temporary, const char *output) {
  if (!temporary || !*temporary || !output || !*output)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__path *from = quietus__path_make(temporary), *to = quietus__path_make(output);
  quietus_status status = from && to ? quietus_must_finish_begin(output) : QUIETUS_NO_RESOURCES;
  if (status == QUIETUS_OK) {
    if (quietus__path_replace(from, to))
      forget(quietus__process(), from);
    else
      status = QUIETUS_SYSTEM_ERROR;
    quietus_must_finish_end();
  }
  int cause = errno;
  if (from)
    quietus__path_free(from);
  if (to)
    quietus__path_free(to);
  errno = cause;
  return status;
}
