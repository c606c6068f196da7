/* Temporary files, and outputs that appear whole or not at all. Paths are UTF-8 on Windows. */
#ifndef QUIETUS_FILES_H
#define QUIETUS_FILES_H

#include <quietus/base.h>

#ifdef __cplusplus
extern "C" {
#endif

#define QUIETUS_MAX_TEMPORARY_FILES 1024

/* The file goes when this process ends through quietus_exit, exit or a routed signal, even if it
 * is open or mapped. Call this before creating it. A relative path is resolved now. */
QUIETUS_API quietus_status quietus_remove_at_exit(const char *path);
/* Takes that back. QUIETUS_INVALID_ARGUMENT if the path was not registered. */
QUIETUS_API quietus_status quietus_keep_file(const char *path);
/* Renames a finished, closed temporary file over the output, as a must-finish region, and stops
 * tracking it. After QUIETUS_SYSTEM_ERROR, errno or GetLastError says why, the output is as it was,
 * and the temporary file is still due for removal. */
QUIETUS_API quietus_status quietus_commit_file(const char *temporary, const char *output);

#ifdef __cplusplus
}
#endif

#endif
