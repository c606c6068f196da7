/* Variables, PATH and the files that are installed with the command. Callers free the results. */
#ifndef QUIETUS_HARNESS_SUPPORT_ENVIRONMENT_H
#define QUIETUS_HARNESS_SUPPORT_ENVIRONMENT_H

#include "support/containers.h"

/* NULL if unset. */
char *get_variable(const char *name);
/* The pieces of a PATH-like variable. */
char **split_variable(const char *name, const char *separators);
/* NULL if no directory on PATH has it. */
char *find_on_path(const char *name);
/* One of the files that are installed beside the command. Its absence is fatal. */
char *helper_path(const char *name);

#endif
