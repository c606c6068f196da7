#include "group/save.h"

#include "image/file.h"
#include "options/settings.h"
#include "options/suite.h"
#include "report/results.h"
#include "report/words.h"
#include "support/files.h"
#include "support/quoting.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { SAVED_PER_GROUP = 3, LARGEST_RESPONSE_FILE = 64 << 20, LARGEST_MANIFEST = 64 << 20 };
static const uint64_t scratch_budget = 256 << 20;

static void put(const char *directory, const char *name, const void *bytes, size_t size) {
  char *path = format_text("%s/%s", directory, name);
  write_file(path, bytes, size);
  free(path);
}

static void put_json(const char *directory, const char *name, json_t *value) {
  char *path = format_text("%s/%s", directory, name);
  write_json_file(path, value);
  json_decref(value);
  free(path);
}

/* NULL if there is no room for it. Parallel runs may be choosing names too. */
static char *claim_directory(const failure *what) {
  const char *root =
      field(what->options, "failures") ? text_field(what->options, "failures") : "quietus-failures";
  int result = make_directories(root) ? UV_EEXIST : UV_EACCES;
  char *path = NULL;
  for (unsigned number = 1; result == UV_EEXIST; number++) {
    free(path);
    path = format_text("%s/%s-%.8s-%u", root, text_field(what->group, "verdict"),
                       text_field(what->group, "key"), number);
    uv_fs_t request;
    /* Its output, variables and memory may hold secrets. */
    result = uv_fs_mkdir(NULL, &request, path, 0700, NULL);
    uv_fs_req_cleanup(&request);
  }
  if (result == 0)
    return path;
  note("cannot save the failure in %s: %s", root, uv_strerror(result));
  free(path);
  return NULL;
}

/* Build tools delete these as soon as the step ends. Returns {word's place: saved name}. */
static json_t *save_response_files(const char *directory, const json_t *settings) {
  json_t *saved = json_object();
  FOR_EACH (word, field(settings, "command")) {
    if (*as_text(word) != '@')
      continue;
    char *path = absolute_path(as_text(word) + 1, text_field(settings, "directory"));
    char *place = format_text("%zu", word_at.index), *name = format_text("response-%s.rsp", place);
    buffer content = {0};
    if (is_file(path) && read_file(path, LARGEST_RESPONSE_FILE, &content) &&
        content.size <= LARGEST_RESPONSE_FILE) {
      put(directory, name, content.bytes, content.size);
      set_text(saved, place, name);
    }
    buffer_free(&content);
    free(name);
    free(place);
    free(path);
  }
  return saved;
}

static json_t *settings_to_replay(const failure *what) {
  json_t *settings = json_pack("{sO}", "command", field(what->result, "command"));
  for (size_t i = 0; i < setting_count; i++)
    if ((all_settings[i].places & IN_SUITE) &&
        !is_listed(all_settings[i].name, "cycles row column"))
      json_object_set_new(settings, all_settings[i].name,
                          json_deep_copy(field(what->settings, all_settings[i].name)));
  char *here = absolute_path(".", NULL);
  if (!field(settings, "directory"))
    set_text(settings, "directory", here);
  free(here);
  FOR_EACH (name, field(what->options, "keep-env")) {
    char *value = get_variable(as_text(name)),
         *entry = format_text("%s=%s", as_text(name), value ? value : "");
    /* First, so that --env still wins. */
    if (value)
      json_array_insert_new(array_field(settings, "env"), 0, text_value(entry));
    free(entry);
    free(value);
  }
  if (flag_field(settings, "amplify"))
    set_number(settings, "seed", seed_of(what->command, what->cycle));
  return settings;
}

static json_t *describe_versions(const failure *what) {
  uv_utsname_t system = {0};
  uv_os_uname(&system);
  json_t *versions = json_pack("{ss}", "quietus", QUIETUS_VERSION);
  set_formatted(versions, "system", "%s %s %s", system.sysname, system.release, system.machine);
  if (!what->command)
    return versions;
  char *build = file_build_id(what->command->program);
  set_text(versions, "program", what->command->program);
  set_text(versions, "build_id", build ? build : "");
  free(build);
  if (what->command->where->is_wine)
    set_text(versions, "wine", wine_version(what->command->where));
  return versions;
}

/* The group as this cycle showed it, in a results file of its own. */
static json_t *results_of(const failure *what) {
  json_t *group = json_copy(what->group), *result = json_object();
  json_object_del(group, "saved");
  set_number(group, "count", 1);
  set_number(group, "cycle", what->cycle);
  json_object_set(group, "processes", field(what->record->json, "processes"));
  static const char *const kept[] = {"name", "command", "platform", "expected"};
  for (size_t i = 0; i < COUNT_OF(kept); i++)
    json_object_set(result, kept[i], field(what->result, kept[i]));
  set_number(result, "cycles", 1);
  set_number(result, "unexpected", 1);
  set_number(object_field(result, "verdicts"), text_field(group, "verdict"), 1);
  json_array_append_new(array_field(result, "groups"), group);
  json_t *results = new_results();
  json_array_append_new(field(results, "commands"), result);
  return results;
}

static void copy_in(const char *from, const char *directory, const char *name, uint64_t budget) {
  char *to = format_text("%s/%s", directory, name);
  if (!copy_tree(from, to, &budget))
    note("%s is incomplete: links, special files and whatever is past 256 MB are left out", to);
  free(to);
}

void save_failure(const failure *what) {
  bool wanted = size_of_field(what->group, "saved") < SAVED_PER_GROUP &&
                !flag_field(what->group, "is_remainder");
  char *directory = wanted ? claim_directory(what) : NULL;
  if (!directory)
    return;
  json_t *settings = settings_to_replay(what), *results = results_of(what);
  json_t *manifest =
      json_pack("{sisIsOsoso}", "format", 1, "cycle", (json_int_t)what->cycle, "settings", settings,
                "response_files", save_response_files(directory, settings), "versions",
                describe_versions(what));
  json_object_set(manifest, "targets", what->command ? what->command->targets : NULL);
  put_json(directory, "failure.json", manifest);
  buffer report = {0};
  char *line = shell_command_line(field(settings, "command"));
  add_line(&report, "", "%s", line);
  write_group(&report,
              json_array_get(field(json_array_get(field(results, "commands"), 0), "groups"), 0),
              true);
  put(directory, "report.txt", report.bytes, report.size);
  put_json(directory, "results.json", results);
  put(directory, "stdout", what->record->excerpts[0].bytes, what->record->excerpts[0].size);
  put(directory, "stderr", what->record->excerpts[1].bytes, what->record->excerpts[1].size);
  if (what->scratch)
    copy_in(what->scratch, directory, "scratch", scratch_budget);
  if (what->dump && is_file(what->dump))
    copy_in(what->dump, directory, "memory.dmp", UINT64_MAX);
  json_array_append_new(array_field(what->group, "saved"), text_value(directory));
  buffer_free(&report);
  json_decref(settings);
  free(line);
  free(directory);
}

static void warn_of_rebuild(const json_t *versions) {
  char *build = file_build_id(text_field(versions, "program"));
  if (build && !field_is(versions, "build_id", build))
    note("%s has been rebuilt since this failure", text_field(versions, "program"));
  free(build);
}

json_t *load_failure(const char *directory, json_t *overrides) {
  char *path = format_text("%s/failure.json", directory), *whole = absolute_path(directory, NULL);
  json_t *manifest = load_stored_json(path, "saved failure", LARGEST_MANIFEST);
  json_t *words = field(field(manifest, "settings"), "command");
  const char *place;
  json_t *name;
  json_object_foreach (field(manifest, "response_files"), place, name) {
    char *word = format_text("@%s/%s", whole, base_name(as_text(name)));
    json_array_set_new(words, strtoul(place, NULL, 10), text_value(word));
    free(word);
  }
  /* As a suite of one, so that it is checked like any other input. */
  json_t *suite = json_pack("{s[O*]}", "commands", field(manifest, "settings")),
         *commands = json_array();
  char *text = json_dumps(suite, 0), *complaint = parse_suite(text, whole, overrides, commands);
  if (complaint)
    fatal("the saved failure %s is malformed: %s", path, complaint);
  json_t *settings = json_incref(json_array_get(commands, 0));
  const json_t *versions = field(manifest, "versions");
  if (is_file(text_field(versions, "program")))
    set_text(settings, "program", text_field(versions, "program"));
  json_object_del(settings, "base");
  json_object_set(settings, "targets", field(manifest, "targets"));
  set_number(settings, "replayed_cycle", number_field(manifest, "cycle"));
  warn_of_rebuild(versions);
  free(text);
  json_decref(commands);
  json_decref(suite);
  json_decref(manifest);
  free(whole);
  free(path);
  return settings;
}
