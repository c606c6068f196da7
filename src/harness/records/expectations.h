/* What a cycle is judged against. */
#ifndef QUIETUS_HARNESS_RECORDS_EXPECTATIONS_H
#define QUIETUS_HARNESS_RECORDS_EXPECTATIONS_H

#include "records/cycle.h"

typedef enum text_rule_kind { TEXT_REQUIRED, TEXT_FORBIDDEN, TEXT_COUNTED } text_rule_kind;

typedef struct text_rule {
  text_rule_kind kind;
  output_stream stream;
  size_t place; /* among the texts that are sought in that stream */
  char *text;
  char *label; /* for TEXT_COUNTED */
} text_rule;

typedef struct expectations {
  uint32_t *codes; /* cut to as many bits as the platform has */
  int64_t signal;  /* if not 0, it replaces the codes */
  bool has_stdout;
  uint64_t stdout_size, stdout_hash;
  text_rule *texts;
} expectations;

/* What became of a file that a cycle was to write, or not to leave. */
typedef struct file_check {
  char *name;
  const char *reference; /* NULL if it must be absent */
  bool exists;
  int64_t first_difference; /* negative for none */
} file_check;

static inline bool was_found(const text_rule *rule, const cycle_record *record) {
  const bool *found = record->outputs[rule->stream].found;
  return rule->place < length_of(found) && found[rule->place];
}

#endif
