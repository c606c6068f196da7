#include "report/render.h"

#include "report/details.h"

static void write_case(buffer *out, const command_result *result) {
  buffer_format(out, "    <testcase classname=\"quietus.%s\" name=\"",
                NAME_OF(platform_kind, result->platform));
  add_escaped(out, result->name);
  buffer_format(out, "\" time=\"%.3f\">\n", (double)result->time.wall_us / 1e6);
  buffer text = {0};
  buffer_add(&text, "", 0);
  write_summary(&text, result);
  write_details(&text, result, true);
  bool failed = outcome_of(result) == OUTCOME_FAIL;
  if (!failed && outcome_of(result) != OUTCOME_PASS)
    buffer_format(out, "      <error message=\"%s\"/>\n", why_incomplete(result));
  if (failed)
    buffer_format(out, "      <failure message=\"%s\">",
                  result->unexpected ? verdicts_phrase(result).text : "the audit has findings");
  else
    buffer_add_text(out, "      <system-out>");
  add_escaped(out, text.bytes);
  buffer_format(out, "</%s>\n    </testcase>\n", failed ? "failure" : "system-out");
  buffer_free(&text);
}

void render_junit(buffer *out, const report *content) {
  size_t failures = 0, passes = 0, total = length_of(content->results->commands);
  FOR_EACH (const command_result, result, content->results->commands) {
    failures += outcome_of(result) == OUTCOME_FAIL;
    passes += outcome_of(result) == OUTCOME_PASS;
  }
  buffer_format(
      out,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"quietus\" "
      "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"0\">\n",
      total, failures, total - failures - passes);
  FOR_EACH (const command_result, result, content->results->commands)
    write_case(out, result);
  buffer_add_text(out, "    <system-out>");
  FOR_EACH_TEXT (sentence, content->comparisons) {
    add_escaped(out, sentence);
    buffer_add_text(out, "\n");
  }
  buffer_add_text(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}
