#include "commands/commands.h"

#include "codec/stored.h"
#include "group/group.h"
#include "judge/diagnose.h"
#include "report/render.h"
#include "report/words.h"
#include "store/results.h"
#include "support/files.h"
#include "symbolise/symbolise.h"

static void render_json(buffer *out, const report *content) {
  encode_results(content->results, out);
}

/* A diagnosis that has nothing new to go on stays as it was stored. */
static void name_stacks(run_results *results, char *const *directories) {
  if (!symbolise(&run_results_schema, results, directories))
    return;
  FOR_EACH (command_result, result, results->commands)
    FOR_EACH (failure_group, group, result->groups) {
      FREE(diagnosis, &group->diagnosis);
      group->diagnosis = diagnose(group->verdict, group->cause, group->processes);
    }
}

int report_command(command_settings *options) {
  static void (*const renderers[])(buffer *, const report *) = {[FORMAT_TEXT] = render_text,
                                                                [FORMAT_JUNIT] = render_junit,
                                                                [FORMAT_MARKDOWN] = render_markdown,
                                                                [FORMAT_HTML] = render_html,
                                                                [FORMAT_JSON] = render_json};
  if (!options->command)
    fatal("report needs one or more results files; see quietus report --help");
  FOR_EACH_TEXT (directory, options->symbols)
    if (!is_directory(directory))
      fatal("--symbols: there is no directory %s", directory);
  run_results results = load_results(options->command), before = load_results(options->before);
  report content = {&results, compare_results(&before, &results), true,
                    !options->output && wants_colour(1)};
  if (options->before && !content.comparisons)
    fatal("no command in the --before results has the same name and platform as one after");
  name_stacks(&results, options->symbols);
  sort_groups(&results);

  buffer out = {0};
  renderers[options->format](&out, &content);
  if (options->output)
    write_file_or_fail(options->output, out.bytes, out.size);
  else
    print_report(&out, stdout);
  int status = status_of(&results);
  buffer_free(&out);
  free_texts(content.comparisons);
  FREE(run_results, &before);
  FREE(run_results, &results);
  return status;
}
