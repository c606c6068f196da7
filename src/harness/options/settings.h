/* Every option, defined once. The command line, a suite and a saved failure all come down to one
 * JSON object keyed by long option names, with "command" holding the words. */
#ifndef QUIETUS_HARNESS_SETTINGS_H
#define QUIETUS_HARNESS_SETTINGS_H

#include "support/json.h"

/* Where an option is accepted. IN_SUITE means for each of a suite's commands. */
enum {
  IN_STRESS = 1,
  IN_AUDIT = 2,
  IN_RUN = 4,
  IN_STACKS = 8,
  IN_REPLAY = 16,
  IN_REPORT = 32,
  IN_SUITE = 64
};

typedef enum value_kind {
  FLAG,
  TEXT,
  PATH,   /* stored absolute */
  FOLDER, /* the same; a file stands for the directory that holds it */
  COUNT,  /* from 1 to `most` */
  NUMBER, /* from 0 to `most` */
  EXIT_CODE,
  DURATION,   /* stored as written; read with duration_ms */
  ASSIGNMENT, /* NAME=VALUE */
  FILE_PAIR,  /* NAME=PATH, with the path stored absolute */
  CHOICE
} value_kind;

typedef struct setting {
  const char *name;
  char letter;
  unsigned places;
  value_kind kind;
  bool repeats;
  const char *placeholder; /* for a CHOICE, the choices with spaces between */
  int64_t most;
  const char *help;
} setting;

extern const setting all_settings[];
extern const size_t setting_count;

const setting *find_setting(const char *name, unsigned place);
/* Checks the value, which may be written as text, and stores it. Relative paths are from `base`.
 * Returns NULL, or a complaint to free. */
char *apply_setting(json_t *settings, const setting *which, const json_t *value, const char *base);
/* 0 if the text is not a duration. */
int64_t duration_ms(const char *text);

#endif
