/* llvm-symbolizer's answers. */
#ifndef QUIETUS_HARNESS_CODEC_SYMBOLS_H
#define QUIETUS_HARNESS_CODEC_SYMBOLS_H

#include "records/stacks.h"

typedef struct symbol {
  char *function, *file;
  int64_t line;
  char *start; /* the function's address in hexadecimal, or "" */
} symbol;

typedef struct symbol_answer {
  symbol *symbols; /* innermost first */
} symbol_answer;

extern const schema symbol_answer_schema;

/* An error, or anything else that is no answer, gives an empty one. */
symbol_answer decode_symbols(const char *line, size_t size);

#endif
