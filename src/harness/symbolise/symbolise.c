#include "symbolise/symbolise.h"

#include "image/file.h"
#include "support/child.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/text.h"
#include "symbolise/names.h"

#include <inttypes.h>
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
static char *search(const char *directory, const stack_frame *frame, int depth) {
  char **names = list_directory(directory), *found = NULL;
  FOR_EACH_TEXT (name, names) {
    char *path = format_text("%s/%s", directory, name);
    if (starts_with_letters(name, module_name(frame)) && is_build(path, or_empty(frame->build_id)))
      replace_text(&found, copy_text(path));
    else if (!found && depth && is_directory(path))
      found = search(path, frame, depth - 1);
    free(path);
  }
  free_texts(names);
  return found;
}

/* The same addresses come up in cycle after cycle, so the answers are kept. */
static struct {
  text_map *places;
  symbol_answer *answers;
} known;

typedef struct batch {
  char *const *directories;
  text_map *file_places; /* by build and module */
  char **files;          /* "" for a build that is nowhere to be found */
  buffer questions;
  bool has_gained;
} batch;

static const char *locate(batch *work, const stack_frame *frame) {
  char *key = format_text("%s %s", or_empty(frame->build_id), frame->module), *found = NULL;
  if (look_up_text(work->file_places, key) == NOT_FOUND) {
    FOR_EACH_TEXT (directory, work->directories)
      if (!found)
        found = search(directory, frame, DEEPEST_SEARCH);
    if (!found)
      found = copy_text(is_build(frame->module, or_empty(frame->build_id)) ? frame->module : "");
    map_text(&work->file_places, key, length_of(work->files));
    APPEND(work->files, found);
  }
  const char *path = work->files[look_up_text(work->file_places, key)];
  free(key);
  return path;
}

static char *key_of(const stack_frame *frame, uint64_t offset) {
  return format_text("%s %s %" PRIx64, or_empty(frame->build_id), module_name(frame), offset);
}

static const symbol_answer *answer_for(const stack_frame *frame, uint64_t offset) {
  static const symbol_answer none;
  char *key = key_of(frame, offset);
  size_t place = look_up_text(known.places, key);
  free(key);
  return place == NOT_FOUND ? &none : &known.answers[place];
}

static void add_question(batch *work, stack_frame *frame, uint64_t offset) {
  char *key = key_of(frame, offset);
  const char *path = look_up_text(known.places, key) == NOT_FOUND ? locate(work, frame) : NULL;
  frame->is_stale = path && !*path && is_file(frame->module);
  /* The symboliser's input has no way to escape these. */
  if (path && *path && !strpbrk(path, "\"\r\n") && find_symbolizer()) {
    buffer_format(&work->questions, "\"%s\" 0x%" PRIx64 "\n", path, offset);
    map_text(&known.places, key, length_of(known.answers));
    APPEND(known.answers, (symbol_answer){0});
  }
  free(key);
}

static bool needs_naming(const stack_frame *frame) {
  return frame->module && !(frame->source && frame->source->line);
}

static void ask_about(void *found, void *work) {
  stack_frame *frame = found;
  if (!needs_naming(frame))
    return;
  if (frame->function_at) {
    add_question(work, frame, frame->function_at - 1);
    add_question(work, frame, frame->function_at);
  }
  add_question(work, frame, frame->offset);
}

/* It answers each line of questions with one of JSON. */
static void ask(batch *work, size_t first_answer) {
  static const char *const options[] = {"--output-style=JSON", "--relative-address", "--inlines",
                                        "--no-debuginfod"};
  child_launch launch = {0};
  append_text(&launch.words, find_symbolizer());
  for (size_t i = 0; i < COUNT_OF(options); i++)
    append_text(&launch.words, options[i]);
  FOR_EACH_TEXT (directory, work->directories)
    append_formatted(&launch.words, "--debug-file-directory=%s", directory);
  buffer output = {0};
  buffer_add(&output, "", 0);
  if (run_child(launch, &work->questions, &output, NULL) != 0)
    note("%s failed, so some stacks stay raw", find_symbolizer());
  const char *line = output.bytes;
  for (size_t i = first_answer; i < length_of(known.answers); i++) {
    size_t size = strcspn(line, "\n");
    known.answers[i] = decode_symbols(line, size);
    line += size + (line[size] != '\0');
  }
  buffer_free(&output);
}

static void apply_answers(void *found, void *work) {
  stack_frame *frame = found;
  if (needs_naming(frame))
    ((batch *)work)->has_gained |=
        name_frame(frame, answer_for(frame, frame->offset), answer_for(frame, frame->function_at),
                   answer_for(frame, frame->function_at - 1));
}

bool symbolise(const schema *type, void *value, char *const *directories) {
  if (length_of(known.answers) > MOST_REMEMBERED) {
    free_text_map(known.places);
    FREE_LIST(symbol_answer, known.answers);
    memset(&known, 0, sizeof known);
  }
  batch work = {.directories = directories};
  size_t first_answer = length_of(known.answers);
  visit_values(type, value, &stack_frame_schema, ask_about, &work);
  if (work.questions.size)
    ask(&work, first_answer);
  visit_values(type, value, &stack_frame_schema, apply_answers, &work);
  buffer_free(&work.questions);
  free_text_map(work.file_places);
  free_texts(work.files);
  return work.has_gained;
}
