#ifndef QUIETUS_HARNESS_RENDER_H
#define QUIETUS_HARNESS_RENDER_H

#include "support/json.h"

typedef struct report {
  const json_t *results;
  const json_t *comparisons; /* sentences; may be NULL */
  bool in_full;              /* text: every cause and frame, rather than what fits a screen */
  bool in_colour;
} report;

void render_text(buffer *out, const report *content);
void render_junit(buffer *out, const report *content);
void render_markdown(buffer *out, const report *content);
void render_html(buffer *out, const report *content);

/* For XML and HTML, as text or inside double quotes. Lines stay lines. */
void add_escaped(buffer *out, const char *text);
/* Whether the stream is a terminal that wants colour. */
bool wants_colour(int descriptor);
/* A failed write is fatal. */
void print_report(const buffer *text, FILE *to);

#endif
