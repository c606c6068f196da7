#ifndef QUIETUS_HARNESS_SUITE_H
#define QUIETUS_HARNESS_SUITE_H

#include "support/json.h"

/* Appends each command's settings: the suite's defaults, then its own, then the overrides. Paths
 * are relative to `base`. Returns NULL, or a complaint to free. */
char *parse_suite(const char *text, const char *base, json_t *overrides, json_t *commands);
/* The same from a file; a complaint is fatal. */
json_t *load_suite(const char *path, json_t *overrides);

#endif
