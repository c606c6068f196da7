/* One output stream of a program, in constant memory however much it prints. */
#ifndef QUIETUS_HARNESS_OUTPUT_H
#define QUIETUS_HARNESS_OUTPUT_H

#include "support/json.h"

enum { EXCERPT_HALF = 16384 };

typedef struct output output;

/* `sought` is the request's list; this stream looks for the texts that carry its number, and
 * sets their places in `found`. Both may be NULL. */
output *open_output(int number, const json_t *sought, json_t *found);
void add_output(output *stream, const char *bytes, size_t size);
/* Returns {size, hash} and frees the stream. The excerpt may be NULL. */
json_t *close_output(output *stream, buffer *excerpt);

#endif
