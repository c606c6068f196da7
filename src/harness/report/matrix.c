#include "report/matrix.h"

#include "report/results.h"
#include "report/words.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

bool is_in_matrix(const json_t *result) { return field(result, "row") && field(result, "column"); }

json_t *make_matrix(const json_t *results) {
  json_t *matrix = json_pack("{s{}s{}}", "rows", "columns");
  FOR_EACH (result, field(results, "commands")) {
    if (!is_in_matrix(result))
      continue;
    json_t *row = object_field(field(matrix, "rows"), text_field(result, "row"));
    json_t *cell = object_field(row, text_field(result, "column")), *count;
    set_flag(field(matrix, "columns"), text_field(result, "column"), true);
    add_number(cell, "cycles", failures_of(result).cycles);
    add_number(cell, "failures", failures_of(result).failures);
    add_number(cell, "unexpected", number_field(result, "unexpected"));
    const char *label;
    json_object_foreach (field(result, "counts"), label, count)
      add_number(cell, "counted", json_integer_value(count));
  }
  return matrix;
}

static json_t *shown(const char *text) {
  char *safe = printable(text, strlen(text), false);
  json_t *value = json_string(safe);
  free(safe);
  return value;
}

static void add_cell(json_t *line, const json_t *cell) {
  int64_t counted = number_field(cell, "counted");
  if (!cell)
    append_formatted(line, "-");
  else
    append_formatted(line, "%s%s/%s%s%s%s", number_field(cell, "unexpected") ? "!" : "",
                     count_phrase(number_field(cell, "failures")).text,
                     count_phrase(number_field(cell, "cycles")).text, counted ? " (" : "",
                     counted ? count_phrase(counted).text : "", counted ? ")" : "");
}

json_t *matrix_as_text(const json_t *matrix) {
  json_t *lines = json_pack("[[s]]", ""), *row, *unused;
  const char *name, *column;
  json_object_foreach (field(matrix, "columns"), column, unused)
    json_array_append_new(json_array_get(lines, 0), shown(column));
  json_object_foreach (field(matrix, "rows"), name, row) {
    json_t *line = json_pack("[o]", shown(name));
    json_object_foreach (field(matrix, "columns"), column, unused)
      add_cell(line, field(row, column));
    json_array_append_new(lines, line);
  }
  return lines;
}

char *matrix_legend(const json_t *results) {
  json_t *labels = json_object(), *unused;
  FOR_EACH (result, field(results, "commands"))
    if (is_in_matrix(result))
      json_object_update(labels, field(result, "counts"));
  buffer legend = {0};
  buffer_add_text(&legend, "Cells are failed/run");
  const char *label, *before = " (";
  json_object_foreach (labels, label, unused) {
    buffer_format(&legend, "%s%s", before, label);
    before = " + ";
  }
  buffer_format(&legend, "%s; ! marks a verdict that was not expected.",
                json_object_size(labels) ? ")" : "");
  json_decref(labels);
  char *safe = printable(legend.bytes, legend.size, false);
  buffer_free(&legend);
  return safe;
}
