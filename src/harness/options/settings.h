/* Every option, defined once. */
#ifndef QUIETUS_HARNESS_OPTIONS_SETTINGS_H
#define QUIETUS_HARNESS_OPTIONS_SETTINGS_H

#include "records/settings.h"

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
  PATH,
  FOLDER, /* a file stands for the directory that holds it */
  COUNT,  /* from 1 to `most` */
  NUMBER, /* from 0 to `most` */
  EXIT_CODE,
  DURATION,
  ASSIGNMENT, /* NAME=VALUE */
  FILE_PAIR,  /* NAME=PATH */
  CHOICE      /* one of its enum's names */
} value_kind;

typedef struct setting {
  schema_field member; /* its key is the option's long name */
  char letter;
  unsigned places;
  value_kind kind;
  const char *placeholder;
  int64_t most;
  const char *help;
} setting;

extern const setting all_settings[];
extern const size_t setting_count;

const setting *find_setting(const char *name, unsigned place);
bool may_repeat(const setting *which);
/* A CHOICE's words, with spaces between. */
char *list_choices(const setting *which);

void set_flag(command_settings *settings, const setting *which, bool value);
/* Checks the value and stores it. Relative paths are from `base`, or with NULL from the working
 * directory. Returns NULL, or a complaint to free. */
char *apply_setting(command_settings *settings, const setting *which, const char *text,
                    const char *base);
/* The command and each option that `from` was given replace those in `to`. */
void overlay_settings(command_settings *to, const command_settings *from);
void free_settings(command_settings *settings);
/* 0 if the text is not a duration. */
int64_t duration_ms(const char *text);

#endif
