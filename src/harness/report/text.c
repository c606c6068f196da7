#include "report/render.h"

#include "report/matrix.h"
#include "report/results.h"
#include "report/words.h"
#include "support/files.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define PLAIN "\033[0m"

bool wants_colour(int descriptor) {
  char *refusal = get_variable("NO_COLOR"), *terminal = get_variable("TERM");
  /* A Windows console shows escape sequences only once asked to, but a terminal emulator sets TERM.
   */
  bool wanted = uv_guess_handle(descriptor) == UV_TTY && !(refusal && *refusal) && terminal &&
                strcmp(terminal, "dumb") != 0;
  free(terminal);
  free(refusal);
  return wanted;
}

void print_report(const buffer *text, FILE *to) {
  if ((text->size && fwrite(text->bytes, 1, text->size, to) != text->size) || fflush(to) != 0)
    fatal("cannot write the report: %s", strerror(errno));
}

static void write_table(buffer *out, const json_t *lines, bool in_colour) {
  size_t *widths = allocate(json_array_size(json_array_get(lines, 0)) * sizeof *widths);
  FOR_EACH (line, lines)
    FOR_EACH (cell, line)
      if (text_width(as_text(cell)) > widths[cell_at.index])
        widths[cell_at.index] = text_width(as_text(cell));
  FOR_EACH (line, lines) {
    FOR_EACH (cell, line) {
      int gap = (int)(widths[cell_at.index] - text_width(as_text(cell)));
      bool marked = in_colour && cell_at.index && line_at.index && *as_text(cell) == '!';
      buffer_format(out, "%*s%s%s%s%*s", cell_at.index ? gap + 2 : 0, "", marked ? RED : "",
                    as_text(cell), marked ? PLAIN : "", cell_at.index ? 0 : gap, "");
    }
    buffer_add_text(out, "\n");
  }
  free(widths);
}

static void write_command(buffer *out, const json_t *result, const report *content) {
  bool failed = has_findings(result);
  const char *colour = failed ? RED : why_incomplete(result) ? "" : GREEN;
  char *mark = format_text("%s%s%s ", content->in_colour ? colour : "", outcome_of(result),
                           content->in_colour ? PLAIN : "");
  buffer_add(out, "\n", out->size != 0);
  add_line(out, mark, "%s", text_field(result, "name"));
  write_summary(out, result);
  if (failed || content->in_full || field(result, "audit"))
    write_details(out, result, content->in_full);
  free(mark);
}

void render_text(buffer *out, const report *content) {
  size_t passed = 0, failed = 0, total = size_of_field(content->results, "commands");
  FOR_EACH (result, field(content->results, "commands")) {
    failed += has_findings(result);
    passed += !has_findings(result) && !why_incomplete(result);
    bool has_stacks = content->in_full && size_of_field(result, "groups");
    if (!is_in_matrix(result) || has_findings(result) || has_stacks ||
        number_field(result, "unfinished"))
      write_command(out, result, content);
  }
  json_t *matrix = make_matrix(content->results), *lines = matrix_as_text(matrix);
  if (json_array_size(lines) > 1) {
    char *legend = matrix_legend(content->results);
    buffer_add(out, "\n", out->size != 0);
    write_table(out, lines, content->in_colour);
    add_line(out, "", "%s", legend);
    free(legend);
  }
  json_decref(lines);
  json_decref(matrix);
  FOR_EACH (sentence, content->comparisons)
    add_line(out, sentence_at.index ? "" : "\n", "%s", as_text(sentence));
  if (!flag_field(content->results, "complete"))
    add_line(out, "\n", "The run was interrupted; these are its results so far.");
  if (total > 1)
    add_line(out, "\n", "%zu commands: %zu as expected, %zu not, %zu not run or incomplete", total,
             passed, failed, total - passed - failed);
}
