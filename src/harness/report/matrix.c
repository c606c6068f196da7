#include "report/matrix.h"

#include "report/words.h"
#include "support/text.h"

#include <string.h>

bool is_in_matrix(const command_result *result) { return result->row && result->column; }

static char *shown(const char *text) { return printable(text, strlen(text), false); }

static char *describe_cell(const matrix_cell *cell) {
  if (!cell->is_used)
    return copy_text("-");
  return format_text(
      "%s%s/%s%s%s%s", cell->unexpected ? "!" : "", count_phrase(cell->failures).text,
      count_phrase(cell->cycles).text, cell->counted ? " (" : "",
      cell->counted ? count_phrase(cell->counted).text : "", cell->counted ? ")" : "");
}

static void add_to_cell(table_row *row, size_t column, const command_result *result) {
  while (length_of(row->cells) <= column)
    APPEND(row->cells, (matrix_cell){0});
  matrix_cell *cell = &row->cells[column];
  cell->is_used = true;
  add_wrapping(&cell->cycles, result->cycles);
  add_wrapping(&cell->failures, failures_of(result).failures);
  add_wrapping(&cell->unexpected, result->unexpected);
  FOR_EACH (const counter, counted, result->counts)
    add_wrapping(&cell->counted, counted->count);
}

static void add_row(table_row **rows, const char *name) {
  APPEND(*rows, (table_row){0});
  APPEND(arrlast(*rows).texts, shown(name));
}

table_row *make_matrix(const run_results *results) {
  table_row *rows = NULL;
  text_map *row_places = NULL, *column_places = NULL;
  FOR_EACH (const command_result, result, results->commands) {
    if (!is_in_matrix(result))
      continue;
    if (!rows)
      add_row(&rows, "");
    if (look_up_text(column_places, result->column) == NOT_FOUND) {
      map_text(&column_places, result->column, length_of(rows->texts) - 1);
      APPEND(rows->texts, shown(result->column));
    }
    if (look_up_text(row_places, result->row) == NOT_FOUND) {
      map_text(&row_places, result->row, length_of(rows));
      add_row(&rows, result->row);
    }
    add_to_cell(&rows[look_up_text(row_places, result->row)],
                look_up_text(column_places, result->column), result);
  }
  for (size_t i = 1; i < length_of(rows); i++)
    for (size_t column = 0; column + 1 < length_of(rows->texts); column++) {
      if (column == length_of(rows[i].cells))
        APPEND(rows[i].cells, (matrix_cell){0});
      APPEND(rows[i].texts, describe_cell(&rows[i].cells[column]));
    }
  free_text_map(row_places);
  free_text_map(column_places);
  return rows;
}

void free_table(table_row *rows) {
  FOR_EACH (table_row, row, rows) {
    free_texts(row->texts);
    arrfree(row->cells);
  }
  arrfree(rows);
}

char *matrix_legend(const run_results *results) {
  char **labels = NULL;
  FOR_EACH (const command_result, result, results->commands)
    FOR_EACH (const counter, counted, result->counts)
      if (is_in_matrix(result) && !has_text(labels, counted->label))
        append_text(&labels, counted->label);
  char *joined = join_texts(labels, " + ");
  char *legend = format_text("Cells are failed/run%s%s%s; ! marks a verdict that was not expected.",
                             labels ? " (" : "", joined, labels ? ")" : "");
  replace_text(&legend, shown(legend));
  free(joined);
  free_texts(labels);
  return legend;
}
