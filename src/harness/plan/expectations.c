#include "plan/expectations.h"

#include "support/entry.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

static void add_file(output *stream, const char *path) {
  FILE *file = open_file(path, "rb");
  char block[4096];
  for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0;)
    add_output(stream, block, size);
  if (!file || ferror(file))
    fatal("--expect-stdout-file: cannot read %s: %s", path, strerror(errno));
  fclose(file);
}

static void expect_stdout(expectations *expected, const char *text, const char *path) {
  if (path && text)
    fatal("give --expect-stdout or --expect-stdout-file, not both");
  output *stream = open_output(NULL);
  if (path)
    add_file(stream, path);
  else
    add_output(stream, text, strlen(text));
  output_summary summary = close_output(stream);
  expected->has_stdout = true;
  expected->stdout_size = summary.size;
  expected->stdout_hash = summary.hash;
  FREE(output_summary, &summary);
}

static void add_rules(expectations *expected, text_rule_kind kind, output_stream stream,
                      char *const *texts) {
  size_t place = 0;
  FOR_EACH (const text_rule, rule, expected->texts)
    place += rule->stream == stream;
  FOR_EACH_TEXT (given, texts) {
    const char *text = kind == TEXT_COUNTED ? strchr(given, '=') + 1 : given;
    char *label = kind == TEXT_COUNTED ? format_text("%.*s", (int)(text - 1 - given), given) : NULL;
    APPEND(expected->texts,
           (text_rule){kind, stream, place++, replace_all(text, "\r\n", "\n"), label});
  }
}

expectations make_expectations(const command_settings *settings, bool is_windows) {
  expectations expected = {.signal = settings->expect_signal};
  FOR_EACH (const int64_t, code, settings->expect_codes)
    APPEND(expected.codes, (uint32_t)*code & (is_windows ? UINT32_MAX : 0xff));
  if (!expected.codes)
    APPEND(expected.codes, 0);
  if (settings->expect_stdout || settings->expect_stdout_file)
    expect_stdout(&expected, settings->expect_stdout, settings->expect_stdout_file);
  add_rules(&expected, TEXT_REQUIRED, STREAM_OUT, settings->stdout_has);
  add_rules(&expected, TEXT_REQUIRED, STREAM_ERROR, settings->stderr_has);
  add_rules(&expected, TEXT_FORBIDDEN, STREAM_ERROR, settings->stderr_lacks);
  add_rules(&expected, TEXT_COUNTED, STREAM_ERROR, settings->counts);
  return expected;
}

void free_expectations(expectations *expected) {
  FOR_EACH (text_rule, rule, expected->texts) {
    free(rule->text);
    free(rule->label);
  }
  arrfree(expected->texts);
  arrfree(expected->codes);
}
