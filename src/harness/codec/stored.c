#include "codec/stored.h"

#include "codec/settings.h"
#include "codec/values.h"

#include <inttypes.h>

static const int64_t most_cycles = 1000000000000;

static void write_document(json_t *document, buffer *to) {
  char *text = json_dumps(document, JSON_INDENT(1));
  buffer_format(to, "%s\n", text);
  free(text);
  json_decref(document);
}

void encode_results(const run_results *results, buffer *to) {
  write_document(encode_value(&run_results_schema, results, NULL), to);
}

void encode_failure(const failure_manifest *manifest, const command_settings *settings,
                    buffer *to) {
  json_t *document = encode_value(&failure_manifest_schema, manifest, NULL);
  json_object_set_new(document, "settings", encode_settings(settings));
  write_document(document, to);
}

static char *damaged(char *problem) {
  char *complaint = problem ? format_text("is damaged: %s", problem + (*problem == '.')) : NULL;
  free(problem);
  return complaint;
}

static char *read_document(const char *text, const schema *type, void *value, json_t **document) {
  json_error_t error;
  *document = json_loads(text, 0, &error);
  int64_t format = json_integer_value(json_object_get(*document, "format"));
  if (!*document)
    return format_text("is truncated or damaged: line %d: %s", error.line, error.text);
  if (format > STORED_FORMAT)
    return format_text("has format %" PRId64 ", which is newer than this quietus reads", format);
  if (format != STORED_FORMAT)
    return copy_text("is something else: it has no \"format\": 1");
  return damaged(decode_value(type, *document, value, NULL));
}

static bool adds_up(const command_result *result) {
  int64_t sum = 0;
  for (size_t i = 0; i < VERDICT_COUNT; i++) {
    if (result->verdicts[i] < 0 || result->verdicts[i] > most_cycles)
      return false;
    sum += result->verdicts[i];
  }
  return sum == result->cycles;
}

char *decode_results(const char *text, run_results *results) {
  json_t *document;
  *results = (run_results){.is_complete = true};
  char *complaint = read_document(text, &run_results_schema, results, &document);
  if (!complaint && !results->commands)
    complaint = damaged(copy_text("it has no commands"));
  for (size_t i = 0; !complaint && i < length_of(results->commands); i++)
    if (!adds_up(&results->commands[i]))
      complaint =
          damaged(format_text("the verdicts of command %zu do not add up to its cycles", i + 1));
  json_decref(document);
  return complaint;
}

char *decode_failure(const char *text, const char *base, failure_manifest *manifest,
                     command_settings *settings) {
  json_t *document;
  char *complaint = read_document(text, &failure_manifest_schema, manifest, &document);
  if (!complaint)
    complaint = damaged(decode_settings(json_object_get(document, "settings"), base, settings));
  if (!complaint && !settings->command)
    complaint = damaged(copy_text("it has no \"command\""));
  json_decref(document);
  return complaint;
}
