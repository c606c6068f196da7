#ifndef QUIETUS_HARNESS_QUOTING_H
#define QUIETUS_HARNESS_QUOTING_H

#include "support/json.h"

/* The line that a Windows C runtime splits back into these words. */
char *windows_command_line(const json_t *words);
/* The same for a POSIX shell, on one line. */
char *shell_command_line(const json_t *words);

#endif
