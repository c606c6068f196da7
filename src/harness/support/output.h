/* One output stream of a program, in constant memory however much it prints. */
#ifndef QUIETUS_HARNESS_SUPPORT_OUTPUT_H
#define QUIETUS_HARNESS_SUPPORT_OUTPUT_H

#include "support/containers.h"

enum { EXCERPT_HALF = 16384 };

typedef struct output_summary {
  uint64_t size;
  uint64_t hash;  /* of the bytes less any CR before an LF */
  bool *found;    /* for each text that was sought */
  buffer excerpt; /* the start and the end */
} output_summary;

typedef struct output output;

/* The list of texts to look for must outlive the stream. */
output *open_output(char *const *sought);
void add_output(output *stream, const char *bytes, size_t size);
uint64_t output_size(const output *stream);
/* Frees the stream. */
output_summary close_output(output *stream);

#endif
