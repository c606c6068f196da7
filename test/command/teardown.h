/* teardown HOW [ARGUMENT]: programs whose ending is easy to misjudge. */
#ifndef QUIETUS_COMMAND_TEARDOWN_H
#define QUIETUS_COMMAND_TEARDOWN_H

#include "support.h"

enum { RELEASE_MS = 3000 };

typedef struct teardown_case {
  const char *name;
  void (*run)(void);
} teardown_case;

extern char **own_arguments;
/* It ends in an empty one. */
extern const teardown_case platform_cases[];

#endif
