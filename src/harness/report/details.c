#include "report/details.h"

#include "judge/diagnose.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_FRAMES = 16, BRIEF_OTHER_FRAMES = 8, BRIEF_THREADS = 4, BRIEF_PROCESSES = 6 };
enum { BRIEF_GROUPS = 5, BRIEF_OUTPUT_LINES = 4, BRIEF_NAME = 110, WRAP_WIDTH = 92 };

/* Any further from an export, and its name says nothing about the code. */
enum { NEAR_AN_EXPORT = 1024 };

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

static void write_raw_frame(buffer *out, const char *indent, const stack_frame *frame,
                            int longest) {
  bool is_near =
      frame->export_name && !frame->is_exact && frame->offset - frame->export_at <= NEAR_AN_EXPORT;
  add_line(out, indent, "%s%s%s+0x%" PRIx64 "%s%.*s%s%s", frame_function(frame),
           *frame_function(frame) ? "  " : "", module_name(frame), frame->offset,
           is_near ? "  (approximately " : "", longest, is_near ? frame->export_name : "",
           is_near ? ")" : "", frame->is_stale ? "  [the file on disk is another build]" : "");
}

static void write_frame(buffer *out, const char *indent, const stack_frame *frame, bool in_full) {
  int longest = in_full ? INT16_MAX : BRIEF_NAME;
  if (!frame->source)
    write_raw_frame(out, indent, frame, longest);
  FOR_EACH (const source_place, place, frame->source) {
    const char *file = or_empty(place->file);
    char *where = place->line
                      ? format_text("  %s:%" PRId64, in_full ? file : base_name(file), place->line)
                      : copy_text("");
    add_line(out, indent, "%.*s%s%s  [%s]", longest, place->function,
             strlen(place->function) > (size_t)longest ? "..." : "", where,
             place == &arrlast(frame->source) ? module_name(frame) : "inlined");
    free(where);
  }
}

static void write_frames(buffer *out, const char *indent, const stack_frame *frames,
                         size_t brief_limit, bool in_full) {
  size_t count = length_of(frames), shown = in_full || count < brief_limit ? count : brief_limit;
  for (size_t i = 0; i < shown; i++)
    write_frame(out, indent, &frames[i], in_full);
  if (shown < count)
    add_line(out, indent, "(%zu more frames)", count - shown);
  if (!count)
    add_line(out, indent, "(no stack)");
}

static const char *activity_of(const thread_state *thread) {
  if (thread->has_crashed || thread->phase || thread->is_exiting)
    return thread->has_crashed ? "crashed" : "exiting";
  return thread->wait == WAIT_FOREVER || thread->wait == WAIT_FOR_SIGNAL ? "waiting with no timeout"
         : thread->wait == WAIT_FOR_LOCK                                 ? "waiting for a lock"
         : thread->wait == WAIT_NONE                                     ? "running"
                                                                         : "sleeping or waiting";
}

/* Threads that stand in the same place. */
typedef struct thread_set {
  const thread_state *first;
  size_t count;
  buffer title;
} thread_set;

static void add_to_set(thread_set *set, const thread_state *thread) {
  if (!set->count++)
    set->first = thread;
  buffer_format(&set->title, "%s%" PRIu32, set->title.size ? ", " : "", thread->id);
  if (thread->name)
    buffer_format(&set->title, " '%s'", thread->name);
  if (thread->task)
    buffer_format(&set->title, " in task '%s'", thread->task);
}

static uint64_t hash_stack(const stack_frame *frames) {
  uint64_t hash = 0;
  FOR_EACH (const stack_frame, frame, frames)
    hash = hash_bytes(module_name(frame), strlen(module_name(frame)), hash + frame->offset);
  return hash;
}

/* The culprit is alone in the first. */
static thread_set *gather_threads(const process_state *process, culprit blamed) {
  thread_set *sets = NULL;
  id_map *places = NULL;
  if (blamed.process == process) {
    APPEND(sets, (thread_set){0});
    add_to_set(sets, blamed.thread);
  }
  FOR_EACH (const thread_state, thread, process->threads) {
    if (thread == blamed.thread)
      continue;
    uint64_t key = hash_stack(thread->frames);
    if (look_up_id(places, key) == NOT_FOUND) {
      map_id(&places, key, length_of(sets));
      APPEND(sets, (thread_set){0});
    }
    add_to_set(&sets[look_up_id(places, key)], thread);
  }
  free_id_map(places);
  return sets;
}

static void write_process(buffer *out, const process_state *process, culprit blamed, bool in_full) {
  thread_set *sets = gather_threads(process, blamed);
  size_t count = length_of(sets), shown = in_full || count < BRIEF_THREADS ? count : BRIEF_THREADS;
  for (size_t i = 0; i < shown; i++) {
    const thread_state *first = sets[i].first;
    add_line(out, "    ", "%s %" PRIu32 ", thread%s %s: %s", process->name, process->pid,
             sets[i].count > 1 ? "s" : "", sets[i].title.bytes, activity_of(first));
    write_frames(out, "      ", first->frames,
                 first == blamed.thread ? BRIEF_FRAMES : BRIEF_OTHER_FRAMES, in_full);
    if (first->created_at) {
      add_line(out, "      ", "started from:");
      write_frames(out, "        ", first->created_at, BRIEF_OTHER_FRAMES, in_full);
    }
  }
  if (shown < count)
    add_line(out, "    ", "(%zu more stacks)", count - shown);
  FOR_EACH (thread_set, set, sets)
    buffer_free(&set->title);
  arrfree(sets);
}

void write_stacks(buffer *out, const process_state *processes, bool in_full) {
  culprit blamed = find_culprit(processes);
  size_t left_out = 0;
  FOR_EACH (const process_state, process, processes)
    if (in_full || process - processes < BRIEF_PROCESSES || process == blamed.process)
      write_process(out, process, blamed, in_full);
    else
      left_out++;
  if (left_out)
    add_line(out, "    ", "(%zu more processes)", left_out);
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

void write_group(buffer *out, const failure_group *group, bool in_full) {
  add_line(out, "  ", "%s x %s: %s", count_phrase(group->count).text,
           NAME_OF(verdict_kind, group->verdict), group->diagnosis.summary);
  if (group->detail)
    add_line(out, "    ", "cycle %" PRId64 ": %s", group->cycle, group->detail);
  add_paragraph(out, "    ", "fix: ", or_empty(group->diagnosis.fix));
  write_stacks(out, group->processes, in_full);
  write_output(out, "stdout", or_empty(group->end_of_stdout), in_full);
  write_output(out, "stderr", or_empty(group->end_of_stderr), in_full);
  for (size_t i = 0; i < length_of(group->saved) && (in_full || !i); i++)
    add_line(out, "    ", "saved in %s", group->saved[i]);
}

static void write_finding(buffer *out, const audit_finding *finding, size_t number, bool in_full) {
  add_line(out, "\n  ", "%zu. [%s] %s: %s", number, NAME_OF(finding_kind, finding->kind),
           finding->process, finding->title);
  add_paragraph(out, "    ", "", finding->effect);
  add_paragraph(out, "    ", "fix: ", finding->fix);
  if (finding->frames) {
    add_line(out, "    ", "the exiting thread, %s time%s:", count_phrase(finding->count).text,
             finding->count == 1 ? "" : "s");
    write_frames(out, "      ", finding->frames, BRIEF_FRAMES, in_full);
  }
  if (finding->other) {
    add_line(out, "    ", "thread %" PRIu32 ", which %s:", finding->other->id,
             finding->other->standing);
    write_frames(out, "      ", finding->other->frames, BRIEF_OTHER_FRAMES, in_full);
  }
}

static void write_audit(buffer *out, const audit_report *audit, bool has_exited, bool in_full) {
  int64_t count = count_findings(audit);
  char *ending =
      has_exited ? format_text("exit code %" PRId64, audit->code) : copy_text("no exit code");
  add_line(out, "  ", "%s finding%s in what could be watched (%s process%s; %s)",
           count ? count_phrase(count).text : "no", count == 1 ? "" : "s",
           count_phrase(audit->watched).text, audit->watched == 1 ? "" : "es", ending);
  free(ending);
  FOR_EACH (const audit_finding, finding, audit->findings)
    if (finding->level == LEVEL_FINDING)
      write_finding(out, finding, (size_t)(finding - audit->findings) + 1, in_full);
    else
      add_line(out, finding - audit->findings == count ? "\n  " : "  ", "%s: [%s] %s: %s",
               NAME_OF(finding_level, finding->level), NAME_OF(finding_kind, finding->kind),
               finding->process, finding->title);
  if (audit->processes) {
    add_line(out, "\n  ", "Threads alive when the exit began:");
    write_stacks(out, audit->processes, in_full);
  }
  add_line(out, "\n  ", "Not watched:");
  FOR_EACH_TEXT (sentence, audit->unwatched)
    add_paragraph(out, "    ", "- ", sentence);
}

void write_details(buffer *out, const command_result *result, bool in_full) {
  size_t count = length_of(result->groups);
  size_t shown = in_full || count < BRIEF_GROUPS ? count : BRIEF_GROUPS;
  for (size_t i = 0; i < shown; i++) {
    buffer_add_text(out, "\n");
    write_group(out, &result->groups[i], in_full);
  }
  if (shown < count)
    add_line(out, "\n  ", "(%zu rarer causes; `quietus report` shows them from a --json file)",
             count - shown);
  /* After the run's own failure, which matters more than what was found in it. */
  if (result->audit) {
    buffer_add(out, "\n", count != 0);
    write_audit(out, result->audit,
                !result->verdicts[VERDICT_HANG] && !result->verdicts[VERDICT_EXIT_HANG], in_full);
  }
}
