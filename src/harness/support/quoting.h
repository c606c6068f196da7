#ifndef QUIETUS_HARNESS_SUPPORT_QUOTING_H
#define QUIETUS_HARNESS_SUPPORT_QUOTING_H

#include "support/containers.h"

/* The line that a Windows C runtime splits back into these words. */
char *windows_command_line(char *const *words);
/* The same for a POSIX shell, on one line. */
char *shell_command_line(char *const *words);

#endif
