/* libFuzzer's entry for every parser that we wrote. The first byte picks one. */
#include "codec/stored.h"
#include "codec/suite.h"
#include "codec/symbols.h"
#include "group/merge.h"
#include "image/pe.h"
#include "judge/diagnose.h"
#include "options/command_line.h"
#include "options/suppressions.h"
#include "report/render.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_input(void *source, uint64_t offset, void *bytes, size_t size) {
  const buffer *input = source;
  bool fits = offset <= input->size && size <= input->size - offset;
  if (fits)
    memcpy(bytes, input->bytes + offset, size);
  return fits;
}

static void fuzz_image(buffer *input, bool mapped) {
  pe_image image;
  if (!pe_open(&image, read_input, input, mapped))
    return;
  uint32_t size;
  pe_export *exports = pe_exports(&image);
  FOR_EACH (pe_export, named, exports)
    free(named->name);
  arrfree(exports);
  free(pe_build_id(&image));
  free(pe_read_section(&image, ".rdata", &size));
  free_texts(pe_imports(&image));
}

static void fuzz_command_line(buffer *input) {
  char *words[32] = {0}, *rest = input->bytes;
  for (size_t i = 0; i + 1 < COUNT_OF(words) && rest; i++)
    words[i] = strsep(&rest, "\n");
  command_settings settings = {0};
  free(parse_command_line(words, IN_STRESS, &settings));
  free_settings(&settings);
}

static void fuzz_suite(const buffer *input) {
  command_settings *commands = NULL;
  free(decode_suite(input->bytes, "/base", &commands));
  FOR_EACH (command_settings, settings, commands)
    free_settings(settings);
  arrfree(commands);
}

static void fuzz_failure(const buffer *input) {
  failure_manifest manifest = {0};
  command_settings settings = {0};
  free(decode_failure(input->bytes, "/base", &manifest, &settings));
  FREE(failure_manifest, &manifest);
  free_settings(&settings);
}

static void render_every_way(const run_results *results) {
  buffer out = {0};
  report content = {results, NULL, true, false};
  render_text(&out, &content);
  render_junit(&out, &content);
  render_markdown(&out, &content);
  render_html(&out, &content);
  encode_results(results, &out);
  if (memchr(out.bytes, '\033', out.size))
    abort();
  buffer_free(&out);
}

static void fuzz_results(const buffer *input) {
  run_results stored, merged = new_results();
  char *complaint = decode_results(input->bytes, &stored);
  for (int copies = 0; !complaint && copies < 2; copies++)
    merge_results(&merged, &stored);
  FOR_EACH (command_result, result, merged.commands)
    FOR_EACH (failure_group, group, result->groups) {
      FREE(diagnosis, &group->diagnosis);
      group->diagnosis = diagnose(group->verdict, group->cause, group->processes);
    }
  render_every_way(&merged);
  free(complaint);
  FREE(run_results, &merged);
  FREE(run_results, &stored);
}

static void fuzz_lines(const buffer *input) {
  suppression *rules = NULL;
  free(parse_suppressions(input->bytes, &rules));
  FREE_LIST(suppression, rules);
  symbol_answer answer = decode_symbols(input->bytes, input->size);
  FREE(symbol_answer, &answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size)
    return 0;
  buffer input = {0};
  buffer_add(&input, data + 1, size - 1);
  if (*data == 'f' || *data == 'm')
    fuzz_image(&input, *data == 'm');
  else if (*data == 'c')
    fuzz_command_line(&input);
  else if (*data == 's')
    fuzz_suite(&input);
  else if (*data == 'v')
    fuzz_failure(&input);
  else if (*data == 'r')
    fuzz_results(&input);
  else
    fuzz_lines(&input);
  buffer_free(&input);
  return 0;
}
