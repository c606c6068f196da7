/* libFuzzer's entry for every parser that we wrote. The first byte picks one. */
#include "group/diagnose.h"
#include "image/pe.h"
#include "options/command_line.h"
#include "options/suite.h"
#include "options/suppressions.h"
#include "report/render.h"
#include "report/results.h"

#include <stdlib.h>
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
  size_t count;
  uint32_t size;
  pe_export *exports = pe_exports(&image, &count);
  while (count)
    free(exports[--count].name);
  free(exports);
  free(pe_build_id(&image));
  free(pe_read_section(&image, ".rdata", &size));
  json_decref(pe_imports(&image));
}

static void fuzz_command_line(buffer *input, json_t *settings) {
  char *words[32] = {0}, *rest = input->bytes;
  for (size_t i = 0; i + 1 < COUNT_OF(words) && rest; i++)
    words[i] = strsep(&rest, "\n");
  free(parse_command_line(words, IN_STRESS, settings));
}

static void fuzz_results(const buffer *input) {
  json_t *stored = json_loads(input->bytes, 0, NULL), *merged = new_results();
  char *complaint = check_results(stored);
  if (!complaint) {
    merge_results(merged, stored);
    FOR_EACH (result, field(merged, "commands"))
      FOR_EACH (group, field(result, "groups"))
        diagnose(group);
    buffer out = {0};
    report content = {merged, NULL, true, false};
    render_text(&out, &content);
    render_junit(&out, &content);
    render_markdown(&out, &content);
    render_html(&out, &content);
    if (memchr(out.bytes, '\033', out.size))
      abort();
    buffer_free(&out);
  }
  free(complaint);
  json_decref(merged);
  json_decref(stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size)
    return 0;
  buffer input = {0};
  buffer_add(&input, data + 1, size - 1);
  json_t *list = json_array(), *settings = json_object();
  if (*data == 'f' || *data == 'm')
    fuzz_image(&input, *data == 'm');
  else if (*data == 'c')
    fuzz_command_line(&input, settings);
  else if (*data == 's')
    free(parse_suite(input.bytes, "/base", settings, list));
  else if (*data == 'r')
    fuzz_results(&input);
  else
    free(parse_suppressions(input.bytes, list));
  json_decref(settings);
  json_decref(list);
  buffer_free(&input);
  return 0;
}
