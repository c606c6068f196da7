/* Not getopt_long, which MSVC lacks and which would need a second table of the options. */
#include "options/command_line.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static const setting *find_letter(char letter, unsigned place) {
  for (size_t i = 0; i < setting_count; i++)
    if ((all_settings[i].places & place) && all_settings[i].letter == letter)
      return &all_settings[i];
  return NULL;
}

/* Moves `words` past the option's value if that is a word of its own. */
static char *parse_option(char *const **words, unsigned place, command_settings *settings) {
  const char *word = **words;
  bool is_long = word[1] == '-';
  size_t length = is_long ? strcspn(word, "=") : 2;
  char *spelling = format_text("%.*s", (int)length, word), *complaint = NULL;
  const setting *which = is_long ? find_setting(spelling + 2, place) : find_letter(word[1], place);
  const char *text = word[length] ? word + length + is_long : NULL;
  if (which && which->kind != FLAG && !text && (*words)[1])
    text = *++*words;
  if (!which) {
    complaint = format_text("unknown option %s", is_long ? spelling : word);
  } else if ((which->kind == FLAG) == (text != NULL)) {
    complaint = format_text(text ? "%s takes no value" : "%s needs a value", spelling);
  } else if (!text) {
    set_flag(settings, which, true);
  } else {
    char *problem = apply_setting(settings, which, text, NULL);
    complaint = problem ? format_text("%s %s", spelling, problem) : NULL;
    free(problem);
  }
  free(spelling);
  return complaint;
}

char *parse_command_line(char *const *words, unsigned place, command_settings *settings) {
  bool in_options = true;
  char *complaint = NULL;
  for (; *words && !complaint; words++) {
    if (!in_options || **words != '-' || !(*words)[1]) {
      append_text(&settings->command, *words);
      in_options = in_options && !(place & (IN_STRESS | IN_AUDIT | IN_RUN));
    } else if (strcmp(*words, "--") == 0) {
      in_options = false;
    } else if (is_listed(*words, "-h --help")) {
      settings->wants_help = true;
    } else {
      complaint = parse_option(&words, place, settings);
    }
  }
  return complaint;
}
