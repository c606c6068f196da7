#include "report/render.h"

#include "group/findings.h"
#include "report/matrix.h"
#include "report/results.h"
#include "report/words.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A backslash makes any ASCII punctuation plain. */
static void add_plain(buffer *out, const char *text) {
  char *safe = printable(text, strlen(text), false);
  for (const char *at = safe; *at; at++) {
    buffer_add(out, "\\", (unsigned char)*at < 0x80 && ispunct(*at) && !strchr(",;%/", *at));
    buffer_add(out, at, 1);
  }
  free(safe);
}

static void write_table(buffer *out, const json_t *lines) {
  FOR_EACH (line, lines) {
    FOR_EACH (cell, line) {
      buffer_add_text(out, "| ");
      add_plain(out, as_text(cell));
      buffer_add_text(out, " ");
    }
    buffer_add_text(out, "|\n");
    for (size_t i = 0; !line_at.index && i <= json_array_size(line); i++)
      buffer_add_text(out, i < json_array_size(line) ? "|---" : "|\n");
  }
  buffer_add_text(out, "\n");
}

static void write_commands(buffer *out, const json_t *results) {
  json_t *lines = json_pack("[[ssss]]", "Command", "Result", "Verdicts", "Failed");
  FOR_EACH (result, field(results, "commands")) {
    if (is_in_matrix(result) && !has_findings(result) && !why_incomplete(result))
      continue;
    json_t *line = json_pack("[sss]", text_field(result, "name"), outcome_of(result),
                             verdicts_phrase(result).text);
    if (field(result, "audit"))
      append_formatted(line, "findings: %zu", count_findings(field(result, "audit"), "finding"));
    else
      append_formatted(line, "%s", rate_phrase(failures_of(result)).text);
    json_array_append_new(lines, line);
  }
  if (json_array_size(lines) > 1)
    write_table(out, lines);
  json_decref(lines);
}

static void write_details_block(buffer *out, const json_t *result) {
  buffer details = {0};
  buffer_add(&details, "", 0);
  write_details(&details, result, false);
  /* The fence is longer than any run of backticks inside it. */
  buffer fence = {0};
  for (buffer_add_text(&fence, "```"); strstr(details.bytes, fence.bytes);)
    buffer_add(&fence, strstr(details.bytes, fence.bytes),
               strspn(strstr(details.bytes, fence.bytes), "`"));
  buffer_add_text(out, "### ");
  add_plain(out, text_field(result, "name"));
  buffer_format(out, "\n\n%stext\n%s%s\n\n", fence.bytes,
                details.bytes + strspn(details.bytes, "\n"), fence.bytes);
  buffer_free(&fence);
  buffer_free(&details);
}

void render_markdown(buffer *out, const report *content) {
  buffer_format(out, "## Quietus: %s\n\n%s",
                status_of(content->results) ? "failures found" : "nothing found",
                flag_field(content->results, "complete") ? "" : "The run was interrupted.\n\n");
  json_t *matrix = make_matrix(content->results), *lines = matrix_as_text(matrix);
  if (json_array_size(lines) > 1) {
    char *legend = matrix_legend(content->results);
    write_table(out, lines);
    add_plain(out, legend);
    buffer_add_text(out, "\n\n");
    free(legend);
  }
  json_decref(lines);
  json_decref(matrix);
  write_commands(out, content->results);
  FOR_EACH (sentence, content->comparisons) {
    buffer_add_text(out, "- ");
    add_plain(out, as_text(sentence));
    buffer_add_text(out, "\n\n");
  }
  FOR_EACH (result, field(content->results, "commands"))
    if (has_findings(result))
      write_details_block(out, result);
}
