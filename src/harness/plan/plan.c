#include "plan/plan.h"

#include "cycle/output.h"
#include "options/settings.h"
#include "plan/program.h"
#include "support/entry.h"
#include "support/files.h"
#include "support/quoting.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { DEFAULT_CYCLES = 100, LOADER_FAILED = 127 };
#define DLL_NOT_FOUND 0xc0000135
#define ENTRY_POINT_NOT_FOUND 0xc0000139
#define BAD_IMAGE 0xc000007b

static void require(const char *option, const char *path, bool (*is_right)(const char *path)) {
  if (path && !starts_with(path, "{scratch}") && !is_right(path))
    fatal("--%s: there is no %s %s", option, is_right == is_file ? "file" : "directory", path);
}

static void check_paths(const json_t *settings) {
  require("directory", json_string_value(field(settings, "directory")), is_directory);
  require("input", json_string_value(field(settings, "input")), is_file);
  FOR_EACH (path, field(settings, "library-path"))
    require("library-path", as_text(path), is_directory);
  FOR_EACH (pair, field(settings, "expect-file"))
    require("expect-file", strchr(as_text(pair), '=') + 1, is_file);
}

static json_t *summarise_expected_stdout(const json_t *settings) {
  const char *path = json_string_value(field(settings, "expect-stdout-file"));
  const char *text = json_string_value(field(settings, "expect-stdout"));
  if (path && text)
    fatal("give --expect-stdout or --expect-stdout-file, not both");
  if (!path && !text)
    return NULL;
  output *stream = open_output(1, NULL, NULL);
  FILE *file = path ? open_file(path, "rb") : NULL;
  char block[4096];
  for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0;)
    add_output(stream, block, size);
  if (path && (!file || ferror(file)))
    fatal("--expect-stdout-file: cannot read %s: %s", path, strerror(errno));
  if (file)
    fclose(file);
  else
    add_output(stream, text, strlen(text));
  return close_output(stream, NULL);
}

static json_t *list_sought(const json_t *settings) {
  static const char *const rules[] = {"stdout-has", "stderr-has", "stderr-lacks", "count"};
  json_t *sought = json_array();
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    FOR_EACH (given, field(settings, rules[i])) {
      const char *text = as_text(given);
      size_t label_size = strcmp(rules[i], "count") == 0 ? strcspn(text, "=") : 0;
      char *plain = replace_all(text + label_size + (label_size != 0), "\r\n", "\n");
      json_array_append_new(sought, json_pack("{sisssss s%}", "stream", i ? 2 : 1, "text", plain,
                                              "rule", rules[i], "label", text, label_size));
      free(plain);
    }
  return sought;
}

static json_t *program_path_value(const plan *command, const char *path) {
  char *seen = to_program_path(command->where, path);
  json_t *value = json_string(seen);
  if (!value)
    fatal("the path %s is not UTF-8", path);
  free(seen);
  return value;
}

static json_t *make_shared_request(const plan *command) {
  const json_t *settings = command->settings;
  char *here = absolute_path(".", NULL), *probe = probe_path(command->where);
  const char *directory = field(settings, "directory") ? text_field(settings, "directory") : here;
  json_t *request =
      json_pack("{sososOsosbs[ssssss]}", "program", program_path_value(command, command->program),
                "directory", program_path_value(command, directory), "sought", command->sought,
                "probe_library", text_value(probe), "keep_going",
                flag_field(settings, "keep-going"), "allowed", "conhost", "mspdbsrv", "vctip",
                "sccache", "quietus-reaper", command->where->is_wine ? "explorer" : "");
  json_array_extend(field(request, "allowed"), field(settings, "allow-process"));
  if (field(settings, "input"))
    json_object_set_new(request, "input",
                        program_path_value(command, text_field(settings, "input")));
  FOR_EACH (path, field(settings, "library-path"))
    json_array_append_new(array_field(request, "library_path"),
                          program_path_value(command, as_text(path)));
  free(probe);
  free(here);
  return request;
}

static int64_t choose_seed(const json_t *settings) {
  uint32_t random = 0;
  uv_random(NULL, NULL, &random, sizeof random, 0, NULL);
  return field(settings, "seed") ? number_field(settings, "seed") : random % 1000000000;
}

static bool names_scratch(const json_t *words) {
  FOR_EACH (word, words)
    if (strstr(as_text(word), "{scratch}"))
      return true;
  return false;
}

plan *make_plan(json_t *settings, purpose why) {
  const json_t *words = field(settings, "command");
  FOR_EACH (word, words) {
    json_t *checked = json_string(as_text(word));
    if (!checked)
      fatal("the argument '%s' is not UTF-8", as_text(word));
    json_decref(checked);
  }
  plan *command = allocate(sizeof *command);
  *command = (plan){.settings = json_incref(settings), .purpose = why};
  const char *first = as_text(json_array_get(words, 0));
  const char *directory = json_string_value(field(settings, "directory"));
  check_paths(settings);
  /* From the suite's directory, or ours, and failing that from the one that it will run in. */
  command->program = field(settings, "program")
                         ? copy_text(text_field(settings, "program"))
                         : find_program(first, json_string_value(field(settings, "base")));
  if (!command->program && directory)
    command->program = find_program(first, directory);
  if (!command->program)
    fatal("the program %s was not found%s", first, base_name(first) == first ? " on PATH" : "");
  command->where = platform_for(command->program, settings);
  if (flag_field(settings, "bare") && flag_field(settings, "amplify"))
    fatal("--amplify needs the probe that --bare leaves out");
  command->name =
      field(settings, "name") ? copy_text(text_field(settings, "name")) : shell_command_line(words);
  command->cycles = why != FOR_STRESS           ? 1
                    : field(settings, "cycles") ? number_field(settings, "cycles")
                                                : DEFAULT_CYCLES;
  command->seed = choose_seed(settings);
  command->may_reuse_scratch = !names_scratch(words) && !names_scratch(field(settings, "env")) &&
                               !field(settings, "allow-process");
  command->timeout_ms = duration_ms(text_field(settings, "timeout"));
  command->expected_stdout = summarise_expected_stdout(settings);
  command->sought = list_sought(settings);
  command->targets = json_incref(field(settings, "targets"));
  command->request = make_shared_request(command);
  return command;
}

void free_plan(plan *command) {
  json_decref(command->request);
  json_decref(command->targets);
  json_decref(command->sought);
  json_decref(command->expected_stdout);
  json_decref(command->settings);
  free(command->program);
  free(command->name);
  free(command);
}

int64_t seed_of(const plan *command, int64_t cycle) {
  return field(command->settings, "replayed_cycle") ? command->seed
                                                    : (command->seed + cycle - 1) & UINT32_MAX;
}

static json_t *fill_in(const char *text, const char *cycle, const char *scratch) {
  if (!scratch || !strchr(text, '{'))
    return json_string_nocheck(text);
  char *numbered = replace_all(text, "{cycle}", cycle);
  char *whole = replace_all(numbered, "{scratch}", scratch);
  json_t *value = text_value(whole);
  free(whole);
  free(numbered);
  return value;
}

json_t *make_request(const plan *command, int64_t cycle, const char *scratch, probe_mode probe) {
  json_t *request = json_copy(command->request), *environment = array_field(request, "environment");
  char number[24], *seen = scratch ? to_program_path(command->where, scratch) : NULL;
  /* A replay is the same cycle every time. */
  int64_t replayed = number_field(command->settings, "replayed_cycle");
  snprintf(number, sizeof number, "%" PRId64, replayed ? replayed : cycle);
  FOR_EACH (word, field(command->settings, "command"))
    json_array_append_new(array_field(request, "arguments"), fill_in(as_text(word), number, seen));
  /* LLVM's tools find themselves by this, and Wine's working directory is not always ours. */
  if (command->where->is_windows)
    json_array_set(field(request, "arguments"), 0, field(request, "program"));
  FOR_EACH (entry, field(command->settings, "env"))
    json_array_append_new(environment, fill_in(as_text(entry), number, seen));
  json_object_set_new(request, "directory",
                      fill_in(text_field(request, "directory"), number, seen));
  if (seen)
    append_formatted(environment, "QUIETUS_SCRATCH=%s", seen);
  set_number(request, "probe", probe);
  if (probe == PROBE_AMPLIFY) {
    set_number(request, "seed", seed_of(command, cycle));
    json_object_set(request, "targets", command->targets);
  }
  free(seen);
  return request;
}

void check_started(const plan *command, const json_t *record, const buffer *errors) {
  int64_t code = number_field(record, "code");
  if (field(record, "error"))
    fatal("cannot start %s: %s", command->program, text_field(record, "error"));
  if (command->where->is_windows &&
      (code == DLL_NOT_FOUND || code == ENTRY_POINT_NOT_FOUND || code == BAD_IMAGE)) {
    char *problem = explain_load_failure(command->program, command->where, command->settings);
    /* Otherwise the program may only be passing on a child's code. */
    if (problem || code == ENTRY_POINT_NOT_FOUND)
      fatal("cannot start %s: %s", command->program,
            problem ? problem : "one of its DLLs lacks a function that it imports");
  }
  char *complaint =
      code == LOADER_FAILED && errors && errors->size
          ? format_text("%s: error while loading shared libraries: ",
                        as_text(json_array_get(field(command->settings, "command"), 0)))
          : NULL;
  if (complaint && starts_with(errors->bytes, complaint)) {
    const char *reason = errors->bytes + strlen(complaint);
    fatal("cannot start %s: it needs %.*s", command->program, (int)strcspn(reason, "\n"), reason);
  }
  free(complaint);
}
