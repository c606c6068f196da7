/* Lines of KIND:PATTERN. A pattern, in which * stands for anything, is tried against each function
 * and module on a finding's exit-time stack. */
#ifndef QUIETUS_HARNESS_SUPPRESSIONS_H
#define QUIETUS_HARNESS_SUPPRESSIONS_H

#include "support/json.h"

/* Appends {kind, pattern}. Returns NULL, or a complaint to free. */
char *parse_suppressions(const char *text, json_t *rules);
/* From each file; a complaint is fatal. */
json_t *load_suppressions(const json_t *paths);

#endif
