#include "symbolise/symbolise.h"

#include "image/file.h"
#include "support/child.h"
#include "support/files.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEWEST_LLVM = 40, OLDEST_LLVM = 14, DEEPEST_SEARCH = 8, MOST_REMEMBERED = 100000 };

static const char *find_symbolizer(void) {
  static char *found;
  static bool searched;
  if (searched)
    return found;
  searched = true;
  found = get_variable("QUIETUS_SYMBOLIZER");
  for (int version = NEWEST_LLVM; !found && version >= OLDEST_LLVM - 1; version--) {
    char *name = version < OLDEST_LLVM ? copy_text("llvm-symbolizer")
                                       : format_text("llvm-symbolizer-%d", version);
    found = find_on_path(name);
    free(name);
  }
  if (!found)
    note(
        "llvm-symbolizer is not on PATH, so stacks stay raw; `quietus report` can name them later");
  return found;
}

static bool is_build(const char *path, const char *build_id) {
  char *id = file_build_id(path);
  bool same = id && strcmp(id, build_id) == 0;
  free(id);
  return same;
}

/* A file whose name begins like the module's, such as tool.debug, and which is the same build. */
static char *search(const char *directory, const json_t *frame, int depth) {
  json_t *names = list_directory(directory);
  char *found = NULL;
  FOR_EACH (name, names) {
    char *path = format_text("%s/%s", directory, as_text(name));
    if (starts_with_letters(as_text(name), base_name(text_field(frame, "module"))) &&
        is_build(path, text_field(frame, "build_id"))) {
      free(found);
      found = copy_text(path);
    } else if (!found && depth && is_directory(path)) {
      found = search(path, frame, depth - 1);
    }
    free(path);
  }
  json_decref(names);
  return found;
}

/* "" if this build is nowhere to be found. */
static const char *locate(const json_t *frame, const json_t *directories, json_t *located) {
  const char *module = text_field(frame, "module");
  char *key = format_text("%s %s", text_field(frame, "build_id"), module), *found = NULL;
  if (!field(located, key)) {
    FOR_EACH (directory, directories)
      if (!found)
        found = search(as_text(directory), frame, DEEPEST_SEARCH);
    if (!found && is_build(module, text_field(frame, "build_id")))
      found = copy_text(module);
    set_text(located, key, found ? found : "");
  }
  const char *path = text_field(located, key);
  free(found);
  free(key);
  return path;
}

static void collect_frames(json_t *value, json_t *frames) {
  if (field(value, "module") && !field(json_array_get(field(value, "source"), 0), "line"))
    json_array_append(frames, value);
  FOR_EACH (item, value)
    collect_frames(item, frames);
  const char *key;
  json_t *member;
  json_object_foreach (value, key, member)
    collect_frames(member, frames);
}

static char *key_of(const json_t *frame) {
  return format_text("%s %s %" PRIx64, text_field(frame, "build_id"),
                     base_name(text_field(frame, "module")), number_field(frame, "offset"));
}

static void apply(json_t *frame, const json_t *symbols) {
  json_t *source = json_array();
  const json_t *outermost = json_array_get(symbols, json_array_size(symbols) - 1);
  FOR_EACH (symbol, symbols) {
    if (!*text_field(symbol, "FunctionName"))
      continue;
    json_t *entry = json_pack("{sO}", "function", field(symbol, "FunctionName"));
    if (number_field(symbol, "Line")) {
      json_object_set(entry, "file", field(symbol, "FileName"));
      json_object_set(entry, "line", field(symbol, "Line"));
    }
    json_array_append_new(source, entry);
  }
  /* With nothing better, the symboliser offers the nearest export as if it were certain. */
  uint64_t start = strtoull(text_field(outermost, "StartAddress"), NULL, 16);
  bool is_guess = field(frame, "export") && !flag_field(frame, "exact") &&
                  !number_field(outermost, "Line") &&
                  (uint16_t)start == (uint16_t)number_field(frame, "export_at");
  if (json_array_size(source) && is_guess) {
    json_object_set(frame, "export", field(outermost, "FunctionName"));
  } else if (json_array_size(source)) {
    json_object_set(frame, "source", source);
    json_object_set(frame, "function",
                    field(json_array_get(source, json_array_size(source) - 1), "function"));
  }
  json_decref(source);
}

/* It answers each line of questions with one of JSON. */
static void ask(const char *questions, const json_t *keys, const json_t *directories,
                json_t *answers) {
  json_t *launch =
      json_pack("{s[ossss]}", "words", text_value(find_symbolizer()), "--output-style=JSON",
                "--relative-address", "--inlines", "--no-debuginfod");
  FOR_EACH (directory, directories)
    append_formatted(field(launch, "words"), "--debug-file-directory=%s", as_text(directory));
  buffer output = {0};
  buffer_add(&output, "", 0);
  if (run_child(launch, questions, &output) != 0)
    note("%s failed, so some stacks stay raw", find_symbolizer());
  const char *line = output.bytes;
  FOR_EACH (key, keys) {
    size_t size = strcspn(line, "\n");
    json_t *answer = json_loadb(line, size, 0, NULL);
    json_object_set(answers, as_text(key), field(answer, "Symbol"));
    json_decref(answer);
    line += size + (line[size] != '\0');
  }
  buffer_free(&output);
  json_decref(launch);
}

void symbolise(json_t *value, const json_t *directories) {
  static json_t *answers;
  json_t *frames = json_array(), *located = json_object(), *keys = json_array();
  collect_frames(value, frames);
  if (!answers || json_object_size(answers) > MOST_REMEMBERED) {
    json_decref(answers);
    answers = json_object();
  }
  buffer questions = {0};
  FOR_EACH (frame, frames) {
    char *key = key_of(frame);
    const char *path = field(answers, key) ? NULL : locate(frame, directories, located);
    json_object_del(frame, "stale");
    if (path && !*path && is_file(text_field(frame, "module")))
      set_flag(frame, "stale", true);
    /* The symboliser's input has no way to escape these. */
    if (path && *path && !strpbrk(path, "\"\r\n") && find_symbolizer()) {
      buffer_format(&questions, "\"%s\" 0x%" PRIx64 "\n", path, number_field(frame, "offset"));
      json_array_append_new(keys, text_value(key));
      json_object_set_new(answers, key, json_null());
    }
    free(key);
  }
  if (questions.size)
    ask(questions.bytes, keys, directories, answers);
  FOR_EACH (frame, frames) {
    char *key = key_of(frame);
    apply(frame, field(answers, key));
    free(key);
  }
  buffer_free(&questions);
  json_decref(keys);
  json_decref(located);
  json_decref(frames);
}
