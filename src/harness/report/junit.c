#include "report/render.h"

#include "report/results.h"
#include "report/words.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void add_escaped(buffer *out, const char *text) {
  char *safe = printable(text, strlen(text), true);
  for (const char *at = safe; *at; at++)
    if (strchr("<>&\"'", *at))
      buffer_format(out, "&#%d;", *at);
    else
      buffer_add(out, at, 1);
  free(safe);
}

static void write_case(buffer *out, const json_t *result) {
  buffer_add_text(out, "    <testcase classname=\"quietus.");
  add_escaped(out, text_field(result, "platform"));
  buffer_add_text(out, "\" name=\"");
  add_escaped(out, text_field(result, "name"));
  buffer_format(out, "\" time=\"%.3f\">\n",
                (double)number_field(field(result, "time"), "wall_us") / 1e6);
  buffer text = {0};
  buffer_add(&text, "", 0);
  write_summary(&text, result);
  write_details(&text, result, true);
  bool failed = has_findings(result);
  if (!failed && why_incomplete(result))
    buffer_add_text(out, "      <skipped/>\n");
  if (failed)
    buffer_format(out, "      <failure message=\"%s\">",
                  field(result, "audit") ? "the audit has findings" : verdicts_phrase(result).text);
  else
    buffer_add_text(out, "      <system-out>");
  add_escaped(out, text.bytes);
  buffer_format(out, "</%s>\n    </testcase>\n", failed ? "failure" : "system-out");
  buffer_free(&text);
}

void render_junit(buffer *out, const report *content) {
  size_t failures = 0, skipped = 0;
  FOR_EACH (result, field(content->results, "commands")) {
    failures += has_findings(result);
    skipped += !has_findings(result) && why_incomplete(result);
  }
  buffer_format(
      out,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"quietus\" "
      "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
      size_of_field(content->results, "commands"), failures, skipped);
  FOR_EACH (result, field(content->results, "commands"))
    write_case(out, result);
  buffer_add_text(out, "    <system-out>");
  FOR_EACH (sentence, content->comparisons) {
    add_escaped(out, as_text(sentence));
    buffer_add_text(out, "\n");
  }
  buffer_add_text(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}
