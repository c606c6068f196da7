#include "options/suppressions.h"

#include "support/files.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define KINDS "lock wait heap loader blocked destroyed unwritten race *"

enum { LARGEST_FILE = 1 << 20 };

static char *trimmed(const char *begin, const char *end) {
  while (begin < end && isspace((unsigned char)*begin))
    begin++;
  while (begin < end && isspace((unsigned char)end[-1]))
    end--;
  return format_text("%.*s", (int)(end - begin), begin);
}

static bool parse_line(const char *line, json_t *rules) {
  const char *colon = strchr(line, ':');
  if (!colon)
    return false;
  char *kind = trimmed(line, colon), *pattern = trimmed(colon + 1, line + strlen(line));
  for (char *letter = kind; *letter; letter++)
    *letter = (char)tolower((unsigned char)*letter);
  bool valid = is_listed(kind, KINDS) && *pattern;
  if (valid)
    json_array_append_new(rules, json_pack("{ssso}", "kind", kind, "pattern", text_value(pattern)));
  free(pattern);
  free(kind);
  return valid;
}

char *parse_suppressions(const char *text, json_t *rules) {
  char *complaint = NULL;
  for (size_t number = 1; *text && !complaint; number++) {
    const char *end = text + strcspn(text, "\r\n");
    char *line = trimmed(text, end);
    if (*line && *line != '#' && !parse_line(line, rules))
      complaint =
          format_text("line %zu, '%s', is not KIND:PATTERN; the kinds are " KINDS, number, line);
    free(line);
    text = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
  }
  return complaint;
}

json_t *load_suppressions(const json_t *paths) {
  json_t *rules = json_array();
  FOR_EACH (path, paths) {
    buffer text = read_text_file(as_text(path), "suppression file", LARGEST_FILE);
    char *complaint = parse_suppressions(text.bytes, rules);
    if (complaint)
      fatal("%s: %s", as_text(path), complaint);
    buffer_free(&text);
  }
  return rules;
}
