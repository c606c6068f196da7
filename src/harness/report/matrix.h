/* The commands that name a row and a column, added up into a table. */
#ifndef QUIETUS_HARNESS_REPORT_MATRIX_H
#define QUIETUS_HARNESS_REPORT_MATRIX_H

#include "records/results.h"

typedef struct matrix_cell {
  bool is_used;
  int64_t cycles, failures, unexpected, counted;
} matrix_cell;

/* A table is a list of these, the heading first. */
typedef struct table_row {
  char **texts;
  matrix_cell *cells; /* in a matrix, one for each text but the first; none in the heading */
} table_row;

bool is_in_matrix(const command_result *result);
/* Rows and columns are in order of first appearance. NULL if no command is in it. */
table_row *make_matrix(const run_results *results);
void free_table(table_row *rows);
/* What the cells' figures mean. */
char *matrix_legend(const run_results *results);

#endif
