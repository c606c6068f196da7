#include "support/files.h"

#include "support/entry.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uv.h>

enum { BLOCK = 65536, LONGEST_PATH = 32768, MAY_EXECUTE = 1 };

/* libuv's calls are synchronous without a loop or a callback. */
static int finish(uv_fs_t *request, int result) {
  uv_fs_req_cleanup(request);
  return result;
}

#define FS(call, ...) finish(&request, uv_fs_##call(NULL, &request, __VA_ARGS__, NULL))

static uint64_t read_mode(const char *path, bool follow, uint64_t *size) {
  uv_fs_t request;
  if ((follow ? FS(stat, path) : FS(lstat, path)) != 0)
    return 0;
  if (size)
    *size = request.statbuf.st_size;
  return request.statbuf.st_mode;
}

static uint64_t kind_of(const char *path, bool follow, uint64_t *size) {
  return read_mode(path, follow, size) & S_IFMT;
}

uint64_t mode_of(const char *path) { return read_mode(path, false, NULL); }

bool exists(const char *path) { return kind_of(path, true, NULL) != 0; }

bool is_file(const char *path) { return kind_of(path, true, NULL) == S_IFREG; }

bool is_directory(const char *path) { return kind_of(path, true, NULL) == S_IFDIR; }

bool is_executable(const char *path) {
  uv_fs_t request;
  return is_file(path) && FS(access, path, MAY_EXECUTE) == 0;
}

bool is_absolute(const char *path) {
  return *path == '/' || (HOST_IS_WINDOWS && (*path == '\\' || (*path && path[1] == ':')));
}

char *absolute_path(const char *path, const char *base) {
  if (is_absolute(path))
    return copy_text(path);
  char here[LONGEST_PATH];
  size_t size = sizeof here;
  if (!base && uv_cwd(here, &size) != 0)
    fatal("the working directory no longer exists");
  while (starts_with(path, "./"))
    path += 2;
  return strcmp(path, ".") == 0 ? copy_text(base ? base : here)
                                : format_text("%s/%s", base ? base : here, path);
}

char *directory_of(const char *path) {
  int length = (int)(base_name(path) - path);
  return length ? format_text("%.*s", length > 1 ? length - 1 : 1, path) : copy_text(".");
}

json_t *list_directory(const char *path) {
  json_t *names = json_array();
  uv_fs_t request;
  if (uv_fs_scandir(NULL, &request, path, 0, NULL) >= 0)
    for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0;)
      json_array_append_new(names, json_string_nocheck(entry.name));
  uv_fs_req_cleanup(&request);
  return names;
}

bool read_file(const char *path, size_t limit, buffer *content) {
  FILE *file = open_file(path, "rb");
  if (!file)
    return false;
  buffer_add(content, "", 0);
  char block[4096];
  for (size_t size; content->size <= limit && (size = fread(block, 1, sizeof block, file)) > 0;)
    buffer_add(content, block, size);
  int error = ferror(file) ? errno : 0;
  fclose(file);
  errno = error;
  return !error;
}

buffer read_text_file(const char *path, const char *what, size_t limit) {
  buffer text = {0};
  if (!read_file(path, limit, &text))
    fatal("cannot read the %s %s: %s", what, path, strerror(errno));
  if (text.size > limit)
    fatal("the %s %s is larger than the limit of %zu MB", what, path, limit >> 20);
  if (strlen(text.bytes) != text.size)
    fatal("the %s %s is not UTF-8 text; if it is UTF-16, save it as UTF-8", what, path);
  if (starts_with(text.bytes, "\xef\xbb\xbf"))
    buffer_drop_front(&text, 3);
  return text;
}

void write_file(const char *path, const void *bytes, size_t size) {
  /* A device, a pipe or a link is written through, not replaced. */
  uint64_t kind = kind_of(path, false, NULL);
  bool in_place = kind && kind != S_IFREG;
  char *draft = in_place ? copy_text(path) : format_text("%s.%d.tmp", path, (int)uv_os_getpid());
  FILE *file = open_file(draft, "wb");
  bool written = file && (!size || fwrite(bytes, 1, size, file) == size);
  written = file && fclose(file) == 0 && written;
  const char *problem = written ? NULL : strerror(errno);
  uv_fs_t request;
  int renamed = problem || in_place ? 0 : FS(rename, draft, path);
  if ((problem || renamed) && !in_place)
    FS(unlink, draft);
  if (problem || renamed)
    fatal("cannot write %s: %s", path, problem ? problem : uv_strerror(renamed));
  free(draft);
}

void write_json_file(const char *path, const json_t *value) {
  char *json = json_dumps(value, JSON_INDENT(1)), *text = format_text("%s\n", json);
  write_file(path, text, strlen(text));
  free(text);
  free(json);
}

int64_t compare_files(const char *left, const char *right) {
  static char blocks[2][BLOCK];
  FILE *files[2] = {open_file(left, "rb"), open_file(right, "rb")};
  int64_t result = files[0] && files[1] ? -1 : -2;
  for (size_t done = 0, sizes[2] = {BLOCK}; result == -1 && sizes[0]; done += sizes[0]) {
    for (size_t i = 0; i < 2; i++)
      sizes[i] = fread(blocks[i], 1, BLOCK, files[i]);
    if (ferror(files[0]) || ferror(files[1])) {
      result = -2;
    } else if (sizes[0] != sizes[1] || memcmp(blocks[0], blocks[1], sizes[0]) != 0) {
      size_t at = 0;
      while (at < sizes[0] && at < sizes[1] && blocks[0][at] == blocks[1][at])
        at++;
      result = (int64_t)(done + at);
    }
  }
  for (size_t i = 0; i < 2; i++)
    if (files[i])
      fclose(files[i]);
  return result;
}

bool make_directories(const char *path) {
  uv_fs_t request;
  int result = FS(mkdir, path, 0777);
  char *parent = result == UV_ENOENT ? directory_of(path) : NULL;
  if (parent && strlen(parent) < strlen(path) && make_directories(parent))
    result = FS(mkdir, path, 0777);
  free(parent);
  return result == 0 || is_directory(path);
}

static char *own_temporary;

void remove_temporary_directory(void) {
  if (own_temporary)
    remove_tree(own_temporary);
  free(own_temporary);
  own_temporary = NULL;
}

const char *temporary_directory(void) {
  if (own_temporary)
    return own_temporary;
  char system[LONGEST_PATH] = ".";
  size_t size = sizeof system;
  uv_os_tmpdir(system, &size);
  char *pattern = format_text("%s/quietus-XXXXXX", system);
  uv_fs_t request;
  int result = uv_fs_mkdtemp(NULL, &request, pattern, NULL);
  if (result != 0)
    fatal("cannot make a temporary directory in %s: %s", system, uv_strerror(result));
  own_temporary = absolute_path(request.path, NULL);
  uv_fs_req_cleanup(&request);
  free(pattern);
  atexit(remove_temporary_directory);
  return own_temporary;
}

void remove_tree(const char *path) {
  uv_fs_t request;
  if (FS(rmdir, path) == 0)
    return;
  if (kind_of(path, false, NULL) != S_IFDIR) {
    FS(unlink, path);
    return;
  }
  FS(chmod, path, 0700);
  json_t *names = list_directory(path);
  FOR_EACH (name, names) {
    char *inside = format_text("%s/%s", path, as_text(name));
    remove_tree(inside);
    free(inside);
  }
  json_decref(names);
  FS(rmdir, path);
}

bool copy_tree(const char *from, const char *to, uint64_t *budget) {
  uv_fs_t request;
  uint64_t size = 0, kind = kind_of(from, false, &size);
  if (kind == S_IFREG && size <= *budget) {
    *budget -= size;
    return FS(copyfile, from, to, 0) == 0;
  }
  if (kind != S_IFDIR || !make_directories(to))
    return false;
  bool complete = true;
  json_t *names = list_directory(from);
  FOR_EACH (name, names) {
    char *source = format_text("%s/%s", from, as_text(name));
    char *target = format_text("%s/%s", to, as_text(name));
    complete = copy_tree(source, target, budget) && complete;
    free(target);
    free(source);
  }
  json_decref(names);
  return complete;
}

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

json_t *split_variable(const char *name, const char *separators) {
  json_t *pieces = json_array();
  char *value = get_variable(name);
  for (const char *at = value; at && *at; at += strspn(at, separators)) {
    size_t length = strcspn(at, separators);
    if (length)
      json_array_append_new(pieces, json_stringn_nocheck(at, length));
    at += length;
  }
  free(value);
  return pieces;
}

char *find_on_path(const char *name) {
  json_t *directories = split_variable("PATH", PATH_LIST_SEPARATOR);
  char *found = NULL;
  FOR_EACH (directory, directories)
    for (int suffixed = 0; !found && suffixed <= HOST_IS_WINDOWS; suffixed++) {
      char *candidate = format_text("%s/%s%s", as_text(directory), name, suffixed ? ".exe" : "");
      if (is_executable(candidate))
        found = absolute_path(candidate, NULL);
      free(candidate);
    }
  json_decref(directories);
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
