#include "options/suppressions.h"

#include "support/files.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20 };

static char *trimmed(const char *begin, const char *end) {
  while (begin < end && isspace((unsigned char)*begin))
    begin++;
  while (begin < end && isspace((unsigned char)end[-1]))
    end--;
  return format_text("%.*s", (int)(end - begin), begin);
}

static bool parse_line(const char *line, suppression **rules) {
  const char *colon = strchr(line, ':');
  if (!colon)
    return false;
  char *kind = trimmed(line, colon), *pattern = trimmed(colon + 1, line + strlen(line));
  for (char *letter = kind; *letter; letter++)
    *letter = (char)tolower((unsigned char)*letter);
  int found = find_name(&finding_kind_schema, kind);
  bool valid = (found >= 0 || strcmp(kind, "*") == 0) && *pattern;
  if (valid)
    APPEND(*rules,
           (suppression){found < 0, (finding_kind)(found < 0 ? 0 : found), copy_text(pattern)});
  free(pattern);
  free(kind);
  return valid;
}

static char *complain(size_t number, const char *line) {
  buffer text = {0};
  buffer_format(&text, "line %zu, '%s', is not KIND:PATTERN; the kinds are ", number, line);
  for (size_t i = 0; i < finding_kind_schema.count; i++)
    buffer_format(&text, "%s ", NAME_OF(finding_kind, i));
  buffer_add_text(&text, "*");
  return buffer_take(&text);
}

char *parse_suppressions(const char *text, suppression **rules) {
  char *complaint = NULL;
  for (size_t number = 1; *text && !complaint; number++) {
    const char *end = text + strcspn(text, "\r\n");
    char *line = trimmed(text, end);
    if (*line && *line != '#' && !parse_line(line, rules))
      complaint = complain(number, line);
    free(line);
    text = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
  }
  return complaint;
}

suppression *load_suppressions(char *const *paths) {
  suppression *rules = NULL;
  FOR_EACH_TEXT (path, paths) {
    buffer text = read_text_file(path, "suppression file", LARGEST_FILE);
    char *complaint = parse_suppressions(text.bytes, &rules);
    if (complaint)
      fatal("%s: %s", path, complaint);
    buffer_free(&text);
  }
  return rules;
}
