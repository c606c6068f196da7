#include "codec/symbols.h"

#include "codec/values.h"

RECORD_SCHEMA(symbol, FIELD("FunctionName", symbol, string, function),
              FIELD("FileName", symbol, string, file), FIELD("Line", symbol, int64_t, line),
              FIELD("StartAddress", symbol, string, start));

RECORD_SCHEMA(symbol_answer, LIST_FIELD("Symbol", symbol_answer, symbol, symbols));

symbol_answer decode_symbols(const char *line, size_t size) {
  symbol_answer answer = {0};
  json_t *json = json_loadb(line, size, 0, NULL);
  char *complaint = decode_value(&symbol_answer_schema, json, &answer, NULL);
  if (complaint)
    FREE(symbol_answer, &answer);
  free(complaint);
  json_decref(json);
  return answer;
}
