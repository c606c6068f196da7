/* Files and paths. Paths that come back are the caller's to free. */
#ifndef QUIETUS_HARNESS_SUPPORT_FILES_H
#define QUIETUS_HARNESS_SUPPORT_FILES_H

#include "support/containers.h"

#include <uv.h>

#ifdef _WIN32
#define HOST_IS_WINDOWS true
#else
#define HOST_IS_WINDOWS false
#endif

enum { LONGEST_PATH = 32768 };

static inline int finish_request(uv_fs_t *request, int result) {
  uv_fs_req_cleanup(request);
  return result;
}

/* One of libuv's calls, on the caller's `request`. Without a loop or a callback it is synchronous.
 */
#define FS(call, ...) finish_request(&request, uv_fs_##call(NULL, &request, __VA_ARGS__, NULL))

/* Its kind and permissions, without following a link; 0 if it is not there. */
uint64_t mode_of(const char *path);
bool exists(const char *path);
bool is_file(const char *path);
bool is_directory(const char *path);
bool is_executable(const char *path);
bool is_absolute(const char *path);
/* Links are not followed. A NULL base is the working directory. */
char *absolute_path(const char *path, const char *base);
char *directory_of(const char *path);
/* The names in it, sorted. */
char **list_directory(const char *path);

/* False, with errno set, if it cannot be read. Stops one byte past the limit. */
bool read_file(const char *path, size_t limit, buffer *content);
/* Text that a person wrote, less any UTF-8 BOM. Anything else is fatal, with `what` in the message.
 */
buffer read_text_file(const char *path, const char *what, size_t limit);
/* Whole or not at all. Returns NULL, or a complaint to free. */
char *write_file(const char *path, const void *bytes, size_t size);
void write_file_or_fail(const char *path, const void *bytes, size_t size);
/* The offset of the first difference, -1 for none, or -2 if either cannot be read. */
int64_t compare_files(const char *left, const char *right);

bool make_directories(const char *path);
/* Links are removed and not followed. */
void remove_tree(const char *path);
/* Regular files and directories, until `budget` bytes are spent. False if any were left out. */
bool copy_tree(const char *from, const char *to, uint64_t *budget);

#endif
