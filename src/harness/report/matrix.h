/* The commands that name a row and a column, added up into a table. */
#ifndef QUIETUS_HARNESS_MATRIX_H
#define QUIETUS_HARNESS_MATRIX_H

#include "support/json.h"

/* {rows: {ROW: {COLUMN: cell}}, columns: {COLUMN: true}}, in order of first appearance. A cell is
 * {cycles, failures, unexpected, counted}. */
json_t *make_matrix(const json_t *results);
bool is_in_matrix(const json_t *result);
/* The table as rows of text, the heading first. A missing cell is "-". */
json_t *matrix_as_text(const json_t *matrix);
/* What the cells' figures mean. */
char *matrix_legend(const json_t *results);

#endif
