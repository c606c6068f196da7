#include "support/temporary.h"

#include "support/files.h"
#include "support/text.h"

#include <string.h>
#include <uv.h>
#ifndef _WIN32
#include <sys/file.h>
#include <unistd.h>
#endif

#define PATTERN "quietus-XXXXXX"
#define LOCK_NAME "quietus.lock"

static char *own_directory;
static uv_file own_lock = -1;

static void close_lock(uv_file lock) {
  uv_fs_t request;
  if (lock >= 0)
    FS(close, lock);
}

/* The system lets go of it when its holder dies. Negative if it is held, or is another user's. */
static uv_file take_lock(const char *path, int more_flags) {
  uv_fs_t request;
#ifdef _WIN32
  return FS(open, path, UV_FS_O_RDWR | UV_FS_O_EXLOCK | more_flags, 0600);
#else
  uv_file lock = FS(open, path, UV_FS_O_RDWR | UV_FS_O_NOFOLLOW | more_flags, 0600);
  if (lock >= 0 && FS(fstat, lock) == 0 && request.statbuf.st_uid == geteuid() &&
      flock(lock, LOCK_EX | LOCK_NB) == 0)
    return lock;
  close_lock(lock);
  return -1;
#endif
}

static void remove_abandoned(const char *parent) {
  char **names = list_directory(parent);
  FOR_EACH_TEXT (name, names) {
    if (!starts_with(name, "quietus-") || strlen(name) != sizeof PATTERN - 1)
      continue;
    char *directory = format_text("%s/%s", parent, name);
    char *path = format_text("%s/" LOCK_NAME, directory);
    uv_file lock = take_lock(path, 0);
    close_lock(lock);
    if (lock >= 0)
      remove_tree(directory);
    free(path);
    free(directory);
  }
  free_texts(names);
}

/* The file must be locked by the time it has its name. Windows locks as it opens. */
static void lock_own_directory(void) {
  char *path = format_text("%s/" LOCK_NAME, own_directory);
  char *draft = format_text("%s%s", path, HOST_IS_WINDOWS ? "" : ".new");
  uv_fs_t request;
  own_lock = take_lock(draft, UV_FS_O_CREAT);
  if (own_lock >= 0 && !HOST_IS_WINDOWS)
    FS(rename, draft, path);
  free(draft);
  free(path);
}

void remove_temporary_directory(void) {
  close_lock(own_lock);
  own_lock = -1;
  if (own_directory)
    remove_tree(own_directory);
  free(own_directory);
  own_directory = NULL;
}

const char *temporary_directory(void) {
  if (own_directory)
    return own_directory;
  char parent[LONGEST_PATH] = ".";
  size_t size = sizeof parent;
  uv_os_tmpdir(parent, &size);
  remove_abandoned(parent);
  char *pattern = format_text("%s/" PATTERN, parent);
  uv_fs_t request;
  int result = uv_fs_mkdtemp(NULL, &request, pattern, NULL);
  if (result != 0)
    fatal("cannot make a temporary directory in %s: %s", parent, uv_strerror(result));
  own_directory = absolute_path(request.path, NULL);
  uv_fs_req_cleanup(&request);
  free(pattern);
  lock_own_directory();
  atexit(remove_temporary_directory);
  return own_directory;
}
