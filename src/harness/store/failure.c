#include "store/failure.h"

#include "codec/stored.h"
#include "image/file.h"
#include "options/settings.h"
#include "report/details.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/quoting.h"
#include "support/text.h"

#include <string.h>

enum { SAVED_PER_GROUP = 3, LARGEST_RESPONSE_FILE = 64 << 20, LARGEST_MANIFEST = 64 << 20 };
static const uint64_t scratch_budget = 256 << 20;

typedef struct saving {
  char *directory;
  char *problem; /* the first; nothing more is written after it */
} saving;

/* Frees the bytes. */
static void put(saving *to, const char *name, buffer bytes) {
  char *path = format_text("%s/%s", to->directory, name);
  if (!to->problem)
    to->problem = write_file(path, bytes.bytes, bytes.size);
  buffer_free(&bytes);
  free(path);
}

/* Parallel runs may be choosing names too. */
static saving claim_directory(const char *root, const failure_group *group) {
  saving to = {0};
  uv_fs_t request;
  int result = make_directories(root) ? UV_EEXIST : FS(mkdir, root, 0777);
  for (unsigned number = 1; result == UV_EEXIST && is_directory(root); number++) {
    replace_text(&to.directory,
                 format_text("%s/%s-%.8s-%u", root, NAME_OF(verdict_kind, group->verdict),
                             group->key, number));
    /* Its output, variables and memory may hold secrets. */
    result = FS(mkdir, to.directory, 0700);
  }
  if (result != 0 || !to.directory) {
    replace_text(&to.directory, NULL);
    to.problem = format_text("cannot make a directory in %s: %s", root, uv_strerror(result));
  }
  return to;
}

/* Build tools delete these as soon as the step ends. */
static response_file *save_response_files(saving *to, const command_settings *settings) {
  response_file *saved = NULL;
  for (size_t i = 0; i < length_of(settings->command); i++) {
    if (*settings->command[i] != '@')
      continue;
    char *path = absolute_path(settings->command[i] + 1, settings->directory);
    buffer content = {0};
    if (is_file(path) && read_file(path, LARGEST_RESPONSE_FILE, &content) &&
        content.size <= LARGEST_RESPONSE_FILE) {
      APPEND(saved, (response_file){(int64_t)i, format_text("response-%zu.rsp", i)});
      put(to, arrlast(saved).name, content);
    } else {
      buffer_free(&content);
    }
    free(path);
  }
  return saved;
}

static command_settings settings_to_replay(const failure *what) {
  const command_settings *given = what->command->settings;
  command_settings settings = {0};
  overlay_settings(&settings, given);
  settings.cycles = 0;
  replace_text(&settings.row, NULL);
  replace_text(&settings.column, NULL);
  replace_text(&settings.directory, absolute_path(given->directory ? given->directory : ".", NULL));
  if (given->directory && starts_with(given->directory, "{scratch}"))
    replace_text(&settings.directory, copy_text(given->directory));
  free_texts(settings.variables);
  settings.variables = NULL;
  FOR_EACH_TEXT (name, given->kept_variables) {
    char *value = get_variable(name);
    if (value)
      append_formatted(&settings.variables, "%s=%s", name, value);
    free(value);
  }
  /* Last, so that --env still wins. */
  append_texts(&settings.variables, given->variables);
  if (settings.amplify)
    settings.seed = (maybe_number){true, seed_of(what->command, what->itself->cycle)};
  return settings;
}

static failure_versions describe_versions(const plan *command) {
  uv_utsname_t system = {0};
  uv_os_uname(&system);
  return (failure_versions){
      .release = copy_text(QUIETUS_VERSION),
      .system = format_text("%s %s %s", system.sysname, system.release, system.machine),
      .program = command->program ? copy_text(command->program) : NULL,
      .build_id = command->program ? file_build_id(command->program) : NULL,
      .wine = command->where->is_wine ? copy_text(wine_version(command->where)) : NULL};
}

static void save_manifest(saving *to, const failure *what) {
  command_settings settings = settings_to_replay(what);
  failure_manifest manifest = {STORED_FORMAT, what->itself->cycle,
                               save_response_files(to, &settings), describe_versions(what->command),
                               COPY_LIST(probe_target, what->command->targets)};
  buffer text = {0};
  encode_failure(&manifest, &settings, &text);
  put(to, "failure.json", text);
  FREE(failure_manifest, &manifest);
  free_settings(&settings);
}

static void save_diagnosis(saving *to, const failure *what) {
  buffer report = {0}, json = {0};
  char *line = shell_command_line(what->result->command);
  add_line(&report, "", "%s", line);
  write_group(&report, what->itself, true);
  put(to, "report.txt", report);
  free(line);
  command_result result = {.name = copy_text(what->result->name),
                           .command = COPY_LIST(string, what->result->command),
                           .platform = what->result->platform,
                           .cycles = 1,
                           .unexpected = 1,
                           .expected = COPY_LIST(verdict_kind, what->result->expected)};
  result.verdicts[what->itself->verdict] = 1;
  COPY(failure_group, arraddnptr(result.groups, 1), what->itself);
  run_results results = new_results();
  APPEND(results.commands, result);
  encode_results(&results, &json);
  put(to, "results.json", json);
  FREE(run_results, &results);
}

static void save_output(saving *to, const char *name, const output_summary *stream) {
  buffer bytes;
  COPY(buffer, &bytes, &stream->excerpt);
  put(to, name, bytes);
}

static void copy_in(const saving *to, const char *from, const char *name, uint64_t budget) {
  char *path = format_text("%s/%s", to->directory, name);
  if (!copy_tree(from, path, &budget))
    note("%s is incomplete: links, special files, and whatever is past 256 MB or past the room on "
         "the disk are left out",
         path);
  free(path);
}

static void save_everything(saving *to, const failure *what) {
  save_manifest(to, what);
  save_diagnosis(to, what);
  save_output(to, "stdout", &what->record->outputs[STREAM_OUT]);
  save_output(to, "stderr", &what->record->outputs[STREAM_ERROR]);
  if (!to->problem && what->scratch)
    copy_in(to, what->scratch, "scratch", scratch_budget);
  if (!to->problem && what->dump && is_file(what->dump))
    copy_in(to, what->dump, "memory.dmp", UINT64_MAX);
  if (what->record->dump_problem)
    note("the memory dump could not be written: %s", what->record->dump_problem);
}

const char *save_failure(const failure *what, failure_group *group) {
  static bool has_complained;
  if (length_of(group->saved) >= SAVED_PER_GROUP || group->is_remainder)
    return NULL;
  const char *root = what->command->settings->failures;
  saving to = claim_directory(root ? root : "quietus-failures", group);
  if (!to.problem)
    save_everything(&to, what);
  if (!to.problem) {
    APPEND(group->saved, to.directory);
    return to.directory;
  }
  if (!has_complained)
    note("a failure could not be saved: %s", to.problem);
  has_complained = true;
  if (to.directory)
    remove_tree(to.directory);
  free(to.directory);
  free(to.problem);
  return NULL;
}

static void find_same_program(const failure_versions *versions, command_settings *settings) {
  if (!versions->program || !is_file(versions->program))
    return;
  settings->replayed_program = copy_text(versions->program);
  char *build = file_build_id(versions->program);
  if (build && strcmp(or_empty(versions->build_id), build) != 0)
    note("%s has been rebuilt since this failure", versions->program);
  free(build);
}

command_settings load_failure(const char *directory) {
  char *path = format_text("%s/failure.json", directory), *whole = absolute_path(directory, NULL);
  buffer text = read_text_file(path, "saved failure", LARGEST_MANIFEST);
  failure_manifest manifest = {0};
  command_settings settings = {0};
  char *complaint = decode_failure(text.bytes, whole, &manifest, &settings);
  if (complaint)
    fatal("the saved failure %s %s", path, complaint);
  FOR_EACH (const response_file, file, manifest.response_files)
    if ((uint64_t)file->word < length_of(settings.command))
      replace_text(&settings.command[file->word],
                   format_text("@%s/%s", whole, base_name(file->name)));
  find_same_program(&manifest.versions, &settings);
  settings.replayed_cycle = manifest.cycle ? manifest.cycle : 1;
  settings.replayed_targets = COPY_LIST(probe_target, manifest.targets);
  FREE(failure_manifest, &manifest);
  buffer_free(&text);
  free(whole);
  free(path);
  return settings;
}
