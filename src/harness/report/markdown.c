#include "report/render.h"

#include "report/details.h"
#include "report/matrix.h"
#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>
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

static void write_table(buffer *out, const table_row *rows) {
  FOR_EACH (const table_row, row, rows) {
    FOR_EACH_TEXT (text, row->texts) {
      buffer_add_text(out, "| ");
      add_plain(out, text);
      buffer_add_text(out, " ");
    }
    buffer_add_text(out, "|\n");
    for (size_t i = 0; row == rows && i <= length_of(row->texts); i++)
      buffer_add_text(out, i < length_of(row->texts) ? "|---" : "|\n");
  }
  buffer_add_text(out, "\n");
}

static table_row describe_command(const command_result *result) {
  table_row row = {0};
  APPEND(row.texts, headline_of(result));
  append_text(&row.texts, outcome_word(result));
  append_formatted(&row.texts, "%s", verdicts_phrase(result).text);
  if (result->audit)
    append_formatted(&row.texts, "findings: %" PRId64, count_findings(result->audit));
  else
    append_formatted(&row.texts, "%s%s", rate_phrase(failures_of(result)).text,
                     result->audit_findings ? "; its audit had findings" : "");
  return row;
}

static void write_commands(buffer *out, const run_results *results) {
  static const char *const headings[] = {"Command", "Result", "Verdicts", "Failed"};
  table_row *rows = NULL;
  APPEND(rows, (table_row){0});
  for (size_t i = 0; i < COUNT_OF(headings); i++)
    append_text(&rows->texts, headings[i]);
  FOR_EACH (const command_result, result, results->commands)
    if (!is_in_matrix(result) || outcome_of(result) != OUTCOME_PASS)
      APPEND(rows, describe_command(result));
  if (length_of(rows) > 1)
    write_table(out, rows);
  free_table(rows);
}

static void write_details_block(buffer *out, const command_result *result) {
  buffer details = {0};
  buffer_add(&details, "", 0);
  write_details(&details, result, false);
  /* The fence is longer than any run of backticks inside it. */
  buffer fence = {0};
  for (buffer_add_text(&fence, "```"); strstr(details.bytes, fence.bytes);)
    buffer_add(&fence, strstr(details.bytes, fence.bytes),
               strspn(strstr(details.bytes, fence.bytes), "`"));
  buffer_add_text(out, "### ");
  add_plain(out, result->name);
  buffer_format(out, "\n\n%stext\n%s%s\n\n", fence.bytes,
                details.bytes + strspn(details.bytes, "\n"), fence.bytes);
  buffer_free(&fence);
  buffer_free(&details);
}

void render_markdown(buffer *out, const report *content) {
  buffer_format(out, "## Quietus: %s\n\n%s", status_words(content->results),
                content->results->is_complete ? "" : "The run was interrupted.\n\n");
  table_row *matrix = make_matrix(content->results);
  if (matrix) {
    char *legend = matrix_legend(content->results);
    write_table(out, matrix);
    add_plain(out, legend);
    buffer_add_text(out, "\n\n");
    free(legend);
  }
  free_table(matrix);
  write_commands(out, content->results);
  FOR_EACH_TEXT (sentence, content->comparisons) {
    buffer_add_text(out, "- ");
    add_plain(out, sentence);
    buffer_add_text(out, "\n\n");
  }
  FOR_EACH (const command_result, result, content->results->commands)
    if (outcome_of(result) == OUTCOME_FAIL)
      write_details_block(out, result);
}
