#include "os/paths.h"
#include "os/process.h"
#include "runtime/exit/entries.h"
#include "runtime/exit/message.h"
#include "runtime/exit/step.h"
#include "runtime/threads/lock.h"

#include <quietus/files.h>

#include <errno.h>

typedef struct quietus__files {
  quietus__lock lock; /* keeps one caller from freeing a path that another is comparing */
  _Atomic(quietus__path *) paths[QUIETUS_MAX_TEMPORARY_FILES];
  atomic_size_t serials[QUIETUS_MAX_TEMPORARY_FILES];
} quietus__files;

static quietus__files own_files;

/* It takes no lock and frees nothing, since it may run in a signal handler. */
static bool remove_own_files(void) {
  bool are_gone = true;
  size_t last_inherited = atomic_load(&quietus__process()->last_inherited);
  for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++) {
    if (atomic_load(&own_files.serials[i]) <= last_inherited)
      continue;
    const quietus__path *path = atomic_exchange(&own_files.paths[i], NULL);
    are_gone = (!path || quietus__path_remove(path)) && are_gone;
  }
  return are_gone;
}

static void report_leftovers(quietus__exit *current, quietus__cut cause) {
  if (cause == QUIETUS__REENTERED)
    return;
  quietus__say(QUIETUS__NOTE, "a temporary file could not be removed");
  current->phase++;
}

static void remove_files(quietus__exit *current) {
  if (!current) {
    remove_own_files();
    return;
  }
  quietus__step_begin(
      current, (quietus__step){.kind = "removing temporary files", .on_cut = report_leftovers});
  bool are_gone = remove_own_files();
  quietus__step_end(current);
  if (!are_gone)
    report_leftovers(current, QUIETUS__TIMED_OUT);
}

static void unlock_files_in_child(void) { quietus__release(&own_files.lock); }

static quietus__files *shared_files(void) {
  quietus__files *first = NULL;
  if (!atomic_compare_exchange_strong(&quietus__process()->files, &first, &own_files))
    return first;
  atomic_store(&quietus__process()->remove_files, remove_files);
  quietus__call_in_forked_child(unlock_files_in_child);
  /* A plain exit removes them too, so some copy has to follow that. */
  quietus__find_owner();
  return &own_files;
}

static bool remember(quietus__path *path) {
  quietus__files *files = shared_files();
  for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++) {
    quietus__path *vacant = NULL;
    if (atomic_compare_exchange_strong(&files->paths[i], &vacant, path)) {
      atomic_store(&files->serials[i], atomic_fetch_add(&quietus__process()->last_serial, 1) + 1);
      return true;
    }
  }
  return false;
}

quietus_status quietus_remove_at_exit(const char *path) {
  if (!path || !*path)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__path *resolved = quietus__path_make(path);
  /* Once the exit is past waiting for regions this parks, so the file is never made. */
  quietus_status status =
      resolved ? quietus_must_finish_begin("register a file") : QUIETUS_NO_RESOURCES;
  if (status == QUIETUS_OK) {
    status = remember(resolved) ? QUIETUS_OK : QUIETUS_LIMIT_REACHED;
    quietus_must_finish_end();
  }
  if (status != QUIETUS_OK && resolved)
    quietus__path_free(resolved);
  return status;
}

static bool forget(const quietus__path *path) {
  quietus__files *files = shared_files();
  bool is_found = false;
  for (size_t i = 0; i < QUIETUS_MAX_TEMPORARY_FILES; i++) {
    if (!atomic_load(&files->paths[i]))
      continue;
    quietus__acquire(&files->lock);
    quietus__path *stored = atomic_load(&files->paths[i]);
    bool is_taken = stored && quietus__path_equal(stored, path) &&
                    atomic_compare_exchange_strong(&files->paths[i], &stored, NULL);
    quietus__release(&files->lock);
    if (is_taken)
      quietus__path_free(stored);
    is_found = is_found || is_taken;
  }
  return is_found;
}

quietus_status quietus_keep_file(const char *path) {
  quietus__path *resolved = path && *path ? quietus__path_make(path) : NULL;
  if (!resolved)
    return path && *path ? QUIETUS_NO_RESOURCES : QUIETUS_INVALID_ARGUMENT;
  bool found = forget(resolved);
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
      forget(from);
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
