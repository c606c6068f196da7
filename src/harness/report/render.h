#ifndef QUIETUS_HARNESS_REPORT_RENDER_H
#define QUIETUS_HARNESS_REPORT_RENDER_H

#include "records/results.h"

typedef struct report {
  const run_results *results;
  char **comparisons; /* sentences */
  bool in_full;       /* text: every cause and frame, rather than what fits a screen */
  bool in_colour;
} report;

void render_text(buffer *out, const report *content);
void render_junit(buffer *out, const report *content);
void render_markdown(buffer *out, const report *content);
void render_html(buffer *out, const report *content);

/* Whether the stream is a terminal that wants colour. */
bool wants_colour(int descriptor);
/* A failed write is fatal. */
void print_report(const buffer *text, FILE *to);

#endif
