/* Stacks, groups and findings as plain text. */
#include "report/words.h"

#include "capture/phase.h"
#include "group/diagnose.h"
#include "group/findings.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BRIEF_FRAMES = 16, BRIEF_OTHER_FRAMES = 8, BRIEF_THREADS = 4, BRIEF_GROUPS = 5 };
enum { BRIEF_OUTPUT_LINES = 4, BRIEF_NAME = 110, WRAP_WIDTH = 92 };

static void add_paragraph(buffer *out, const char *indent, const char *label, const char *text) {
  for (int margin = (int)strlen(label); *text; label = "") {
    size_t length = strlen(text);
    if (length > WRAP_WIDTH)
      for (length = WRAP_WIDTH; length > 1 && text[length] != ' ';)
        length--;
    add_line(out, indent, "%-*s%.*s", margin, label, (int)length, text);
    text += length + (text[length] == ' ');
  }
}

static void write_frame(buffer *out, const char *indent, const json_t *frame, bool in_full) {
  const char *module = base_name(text_field(frame, "module"));
  int longest = in_full ? INT16_MAX : BRIEF_NAME;
  FOR_EACH (entry, field(frame, "source")) {
    const char *function = text_field(entry, "function"), *file = text_field(entry, "file");
    char *where = field(entry, "line")
                      ? format_text("  %s:%" PRId64, in_full ? file : base_name(file),
                                    number_field(entry, "line"))
                      : copy_text("");
    bool inlined = entry_at.index + 1 < size_of_field(frame, "source");
    add_line(out, indent, "%.*s%s%s  [%s]", longest, function,
             strlen(function) > (size_t)longest ? "..." : "", where, inlined ? "inlined" : module);
    free(where);
  }
  if (size_of_field(frame, "source"))
    return;
  bool near = field(frame, "export") && !flag_field(frame, "exact");
  add_line(out, indent, "%s%s%s+0x%" PRIx64 "%s%.*s%s%s", frame_function(frame),
           *frame_function(frame) ? "  " : "", module, number_field(frame, "offset"),
           near ? "  (approximately " : "", longest, near ? text_field(frame, "export") : "",
           near ? ")" : "",
           flag_field(frame, "stale") ? "  [the file on disk is another build]" : "");
}

static void write_frames(buffer *out, const char *indent, const json_t *frames, size_t brief_limit,
                         bool in_full) {
  FOR_EACH (frame, frames)
    if (in_full || frame_at.index < brief_limit)
      write_frame(out, indent, frame, in_full);
  if (!in_full && json_array_size(frames) > brief_limit)
    add_line(out, indent, "(%zu more frames)", json_array_size(frames) - brief_limit);
  if (!json_array_size(frames))
    add_line(out, indent, "(no stack)");
}

static void add_thread_title(buffer *title, const json_t *thread) {
  buffer_format(title, "%s%" PRId64, title->size ? ", " : "", number_field(thread, "id"));
  if (field(thread, "name"))
    buffer_format(title, " '%s'", text_field(thread, "name"));
  if (field(thread, "task"))
    buffer_format(title, " in task '%s'", text_field(thread, "task"));
}

static const char *activity_of(const json_t *thread) {
  return flag_field(thread, "crashed")                                         ? "crashed"
         : thread_phase(thread) != IN_PROGRAM || flag_field(thread, "exiting") ? "exiting"
         : field_is(thread, "wait", "forever") ? "waiting with no timeout"
         : field_is(thread, "wait", "lock")    ? "waiting for a lock"
         : field_is(thread, "wait", "none")    ? "running"
                                               : "sleeping or waiting";
}

/* Lists of the threads that stand in the same place, the culprit's first. */
static json_t *gather_threads(const json_t *process, const json_t *culprit) {
  json_t *by_stack = json_object(), *sets = json_array();
  FOR_EACH (thread, field(process, "threads")) {
    char *stack = json_dumps(field(thread, "frames"), JSON_COMPACT);
    const char *key = stack && thread != culprit ? stack : "";
    if (!field(by_stack, key))
      json_array_insert(sets, thread == culprit ? 0 : json_array_size(sets),
                        array_field(by_stack, key));
    json_array_append(field(by_stack, key), thread);
    free(stack);
  }
  json_decref(by_stack);
  return sets;
}

void write_stacks(buffer *out, const json_t *processes, bool in_full) {
  const json_t *unused, *culprit = culprit_thread(processes, &unused);
  FOR_EACH (process, processes) {
    json_t *sets = gather_threads(process, culprit);
    FOR_EACH (set, sets) {
      if (!in_full && set_at.index == BRIEF_THREADS) {
        add_line(out, "    ", "(%zu more stacks)", json_array_size(sets) - BRIEF_THREADS);
        break;
      }
      buffer title = {0};
      FOR_EACH (thread, set)
        add_thread_title(&title, thread);
      const json_t *first = json_array_get(set, 0);
      add_line(out, "    ", "%s %" PRId64 ", thread%s %s: %s", text_field(process, "name"),
               number_field(process, "pid"), json_array_size(set) > 1 ? "s" : "", title.bytes,
               activity_of(first));
      write_frames(out, "      ", field(first, "frames"),
                   first == culprit ? BRIEF_FRAMES : BRIEF_OTHER_FRAMES, in_full);
      if (field(first, "created_at")) {
        add_line(out, "      ", "started from:");
        write_frames(out, "        ", field(first, "created_at"), BRIEF_OTHER_FRAMES, in_full);
      }
      buffer_free(&title);
    }
    json_decref(sets);
  }
}

static void write_output(buffer *out, const char *label, const char *text, bool in_full) {
  size_t lines = 0;
  for (const char *at = text; *at; at += *at == '\n', lines++)
    at += strcspn(at, "\n");
  for (; *text; text += *text == '\n', lines--) {
    size_t length = strcspn(text, "\n");
    if (in_full || lines <= BRIEF_OUTPUT_LINES)
      add_line(out, "    ", "%s| %.*s", label, (int)(in_full || length < 200 ? length : 200), text);
    text += length;
  }
}

void write_group(buffer *out, const json_t *group, bool in_full) {
  add_line(out, "  ", "%s x %s: %s", count_phrase(number_field(group, "count")).text,
           text_field(group, "verdict"), text_field(group, "summary"));
  if (field(group, "detail"))
    add_line(out, "    ", "cycle %" PRId64 ": %s", number_field(group, "cycle"),
             text_field(group, "detail"));
  add_paragraph(out, "    ", "fix: ", text_field(group, "fix"));
  write_stacks(out, field(group, "processes"), in_full);
  write_output(out, "stdout", text_field(group, "stdout"), in_full);
  write_output(out, "stderr", text_field(group, "stderr"), in_full);
  FOR_EACH (path, field(group, "saved"))
    if (in_full || !path_at.index)
      add_line(out, "    ", "saved in %s", as_text(path));
}

static void write_finding(buffer *out, const json_t *finding, size_t number, bool in_full) {
  add_line(out, "\n  ", "%zu. [%s] %s: %s", number, text_field(finding, "kind"),
           text_field(finding, "process"), text_field(finding, "title"));
  add_paragraph(out, "    ", "", text_field(finding, "effect"));
  add_paragraph(out, "    ", "fix: ", text_field(finding, "fix"));
  if (size_of_field(finding, "frames")) {
    add_line(out, "    ",
             "the exiting thread, %s time%s:", count_phrase(number_field(finding, "count")).text,
             number_field(finding, "count") == 1 ? "" : "s");
    write_frames(out, "      ", field(finding, "frames"), BRIEF_FRAMES, in_full);
  }
  const json_t *other = field(finding, "other");
  if (other) {
    add_line(out, "    ", "thread %" PRId64 ", which %s:", number_field(other, "id"),
             text_field(other, "standing"));
    write_frames(out, "      ", field(other, "frames"), BRIEF_OTHER_FRAMES, in_full);
  }
}

void write_audit(buffer *out, const json_t *audit, bool in_full) {
  size_t count = count_findings(audit, "finding");
  add_line(out, "  ", "%s finding%s in what could be watched (%s process%s; exit code %" PRId64 ")",
           count ? count_phrase((int64_t)count).text : "no", count == 1 ? "" : "s",
           count_phrase(number_field(audit, "watched")).text,
           number_field(audit, "watched") == 1 ? "" : "es", number_field(audit, "code"));
  FOR_EACH (finding, field(audit, "findings"))
    if (field_is(finding, "level", "finding"))
      write_finding(out, finding, finding_at.index + 1, in_full);
    else
      add_line(out, finding_at.index == count ? "\n  " : "  ", "%s: [%s] %s: %s",
               text_field(finding, "level"), text_field(finding, "kind"),
               text_field(finding, "process"), text_field(finding, "title"));
  if (size_of_field(audit, "processes")) {
    add_line(out, "\n  ", "Threads alive when the exit began:");
    write_stacks(out, field(audit, "processes"), in_full);
  }
  add_line(out, "\n  ", "Not watched:");
  FOR_EACH (sentence, field(audit, "unwatched"))
    add_paragraph(out, "    ", "- ", as_text(sentence));
}

static bool is_commoner(const json_t *left, const json_t *right) {
  return number_field(left, "count") > number_field(right, "count");
}

void write_details(buffer *out, const json_t *result, bool in_full) {
  json_t *groups = field(result, "groups");
  sort_array(groups, is_commoner);
  FOR_EACH (group, groups) {
    buffer_add_text(out, "\n");
    if (!in_full && group_at.index == BRIEF_GROUPS) {
      add_line(out, "  ", "(%zu rarer causes; `quietus report` shows them from a --json file)",
               json_array_size(groups) - BRIEF_GROUPS);
      break;
    }
    write_group(out, group, in_full);
  }
  /* After the run's own failure, which matters more than what was found in it. */
  if (field(result, "audit")) {
    buffer_add(out, "\n", json_array_size(groups) != 0);
    write_audit(out, field(result, "audit"), in_full);
  }
}
