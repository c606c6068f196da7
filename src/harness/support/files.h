/* Files, paths and the environment. Paths that come back are the caller's to free. */
#ifndef QUIETUS_HARNESS_FILES_H
#define QUIETUS_HARNESS_FILES_H

#include "support/json.h"

#ifdef _WIN32
#define HOST_IS_WINDOWS true
#define PATH_LIST_SEPARATOR ";"
#else
#define HOST_IS_WINDOWS false
#define PATH_LIST_SEPARATOR ":"
#endif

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
json_t *list_directory(const char *path);

/* False, with errno set, if it cannot be read. Stops one byte past the limit. */
bool read_file(const char *path, size_t limit, buffer *content);
/* Text that a person wrote, less any UTF-8 BOM. Anything else is fatal, with `what` in the message.
 */
buffer read_text_file(const char *path, const char *what, size_t limit);
/* Whole or not at all. Failure is fatal. */
void write_file(const char *path, const void *bytes, size_t size);
void write_json_file(const char *path, const json_t *value);
/* The offset of the first difference, -1 for none, or -2 if either cannot be read. */
int64_t compare_files(const char *left, const char *right);

bool make_directories(const char *path);
/* A private one, under the system's temporary directory, that goes when the program exits. */
const char *temporary_directory(void);
void remove_temporary_directory(void);
/* Links are removed and not followed. */
void remove_tree(const char *path);
/* Regular files and directories, until `budget` bytes are spent. False if any were left out. */
bool copy_tree(const char *from, const char *to, uint64_t *budget);

/* NULL if unset. */
char *get_variable(const char *name);
/* The pieces of a PATH-like variable. */
json_t *split_variable(const char *name, const char *separators);
/* NULL if no directory on PATH has it. */
char *find_on_path(const char *name);
/* One of the files that are installed beside the command. Its absence is fatal. */
char *helper_path(const char *name);

#endif
