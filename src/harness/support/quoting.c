#include "support/quoting.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static void add_windows_word(buffer *line, const char *word) {
  /* The quotes also keep MinGW's runtime from expanding wildcards. */
  if (*word && !strpbrk(word, " \t\n\v\"*?'")) {
    buffer_add_text(line, word);
    return;
  }
  buffer_add_text(line, "\"");
  for (;; word++) {
    /* Backslashes are special only before a quote, the closing one included. */
    size_t backslashes = strspn(word, "\\");
    buffer_add(line, word, backslashes);
    if (word[backslashes] == '"' || !word[backslashes])
      buffer_add(line, word, backslashes);
    word += backslashes;
    if (!*word)
      break;
    buffer_add(line, "\\", *word == '"');
    buffer_add(line, word, 1);
  }
  buffer_add_text(line, "\"");
}

static void add_shell_word(buffer *line, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-=.,:/@%";
  char *quoted = replace_all(word, "'", "'\\''");
  buffer_format(line, *word && !word[strspn(word, plain)] ? "%s" : "'%s'", quoted);
  free(quoted);
}

static char *join(char *const *words, void (*add_word)(buffer *line, const char *word)) {
  buffer line = {0};
  for (size_t i = 0; i < length_of(words); i++) {
    buffer_add(&line, " ", i != 0);
    add_word(&line, words[i]);
  }
  return buffer_take(&line);
}

char *windows_command_line(char *const *words) { return join(words, add_windows_word); }

char *shell_command_line(char *const *words) { return join(words, add_shell_word); }
