#include "commands/commands.h"

#include "group/diagnose.h"
#include "report/render.h"
#include "report/results.h"
#include "report/words.h"
#include "support/files.h"
#include "symbolise/symbolise.h"

#include <stdlib.h>

static void render_json(buffer *out, const report *content) {
  char *json = json_dumps(content->results, JSON_INDENT(1));
  buffer_format(out, "%s\n", json);
  free(json);
}

int report_command(json_t *options) {
  if (!field(options, "command"))
    fatal("report needs one or more results files; see quietus report --help");
  FOR_EACH (directory, field(options, "symbols"))
    if (!is_directory(as_text(directory)))
      fatal("--symbols: there is no directory %s", as_text(directory));
  json_t *results = load_results(field(options, "command"));
  json_t *before = load_results(field(options, "before"));
  json_t *comparisons = compare_results(before, results);
  if (field(options, "before") && !json_array_size(comparisons))
    fatal("no command in the --before results has the same name and platform as one after");
  symbolise(results, field(options, "symbols"));
  FOR_EACH (result, field(results, "commands"))
    FOR_EACH (group, field(result, "groups"))
      diagnose(group);

  report content = {results, comparisons, true, !field(options, "output") && wants_colour(1)};
  buffer out = {0};
  (field_is(options, "format", "junit")      ? render_junit
   : field_is(options, "format", "markdown") ? render_markdown
   : field_is(options, "format", "html")     ? render_html
   : field_is(options, "format", "json")     ? render_json
                                             : render_text)(&out, &content);
  if (field(options, "output"))
    write_file(text_field(options, "output"), out.bytes, out.size);
  else
    print_report(&out, stdout);
  int status = status_of(results);
  buffer_free(&out);
  json_decref(comparisons);
  json_decref(before);
  json_decref(results);
  return status;
}
