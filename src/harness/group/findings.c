#include "group/findings.h"

#include "capture/phase.h"
#include "group/frames.h"
#include "image/file.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In a stripped DLL: its entry point, its runtime's shut-down and the exit table's owner. */
enum { MOST_HOUSEKEEPING_FRAMES = 3, RANK_IF_HUNG = 100 };

typedef struct kind_words {
  const char *kind;
  int rank;
  const char *verb, *effect, *fix;
} kind_words;

#define STOP_THEM "Stop or join the other threads before exiting, or leave through quietus_exit."
#define SKIP_IT " A DLL can also skip its cleanup when DllMain's third argument is not NULL."

static const kind_words kinds[] = {
    {"wait", 90, "waits without a timeout on",
     "ExitProcess has killed the only thread that could end this wait, so on Windows the process "
     "hangs unless that thread got there first.",
     STOP_THEM SKIP_IT},
    {"lock", 80, "takes",
     "If the other thread is killed while it holds the lock, Windows hangs here; for a critical "
     "section or an SRW lock it ends the process instead, and later destructors and flushes are "
     "lost.",
     STOP_THEM SKIP_IT},
    {"loader", 75, "exits while holding",
     "If the other thread wants the lock inside DllMain at that moment, it keeps the loader lock, "
     "and ExitProcess waits for that for ever.",
     "Release the lock before exiting, and take no locks inside DllMain."},
    {"blocked", 70, "takes",
     "The other thread holds this lock while it waits for input, so the exit hangs for as long as "
     "none comes.",
     "Do not hold the lock across the read, or leave through quietus_exit."},
    {"destroyed", 60, "destroys",
     "The other thread can still use it, and then hangs or crashes; glibc also waits for ever for "
     "a "
     "condition variable's waiters.",
     "Join the thread first, never destroy the object, or leave through quietus_exit."},
    {"heap", 50, "calls",
     "If the other thread is killed inside the heap, this call can hang on Windows. Plain cycles "
     "under Wine seldom show it.",
     STOP_THEM SKIP_IT},
    {"race", 40, "", "Whichever exit gets there first decides the code, so a failure can end as 0.",
     "Let one thread exit, or leave through quietus_exit, where the first failure wins."},
    {"unwritten", 30, "", "That output is lost, and the exit code does not say so.",
     "Flush before leaving, or leave through quietus_exit."},
};

static const kind_words *words_for(const char *kind) {
  size_t i = 0;
  while (i + 1 < COUNT_OF(kinds) && strcmp(kinds[i].kind, kind) != 0)
    i++;
  return &kinds[i];
}

/* Every DLL's C runtime frees its exit table, and every C runtime flushes its streams. */
static bool is_housekeeping(const json_t *pair) {
  const json_t *frames = field(pair, "frames"), *handler = handler_frame(frames);
  /* The other kinds are never the C runtime's, even when a tail call has hidden their caller. */
  if (flag_field(pair, "hung") || !is_listed(text_field(pair, "kind"), "heap lock"))
    return false;
  if (!handler || *frame_function(handler))
    return !handler;
  size_t own = 0;
  FOR_EACH (frame, frames) {
    if (frame_phase(frame) != IN_PROGRAM)
      break;
    /* A destructor is called through the exit table. */
    if (own && is_startup_frame(frame))
      return false;
    own += !is_system_frame(frame);
  }
  return own <= MOST_HOUSEKEEPING_FRAMES &&
         (field_is(pair, "call", "HeapFree") || stack_matches(frames, "_lock"));
}

static json_t *new_finding(const char *kind, const json_t *process, json_t *frames) {
  const kind_words *words = words_for(kind);
  return json_pack("{sssssssssssisisO*}", "kind", kind, "level", "finding", "process",
                   text_field(process, "name"), "effect", words->effect, "fix", words->fix, "rank",
                   words->rank, "count", 1, "frames", frames);
}

static json_t *from_pair(const json_t *process, const json_t *pair) {
  const char *kind = text_field(pair, "kind");
  json_t *frames = field(pair, "frames"), *finding = new_finding(kind, process, frames);
  bool housekeeping = is_housekeeping(pair), is_held = strcmp(kind, "loader") == 0;
  const json_t *actor = is_held        ? innermost_own_frame(frames)
                        : housekeeping ? NULL
                                       : handler_frame(frames);
  char *place =
      actor ? describe_place(actor)
            : copy_text(housekeeping ? "the C runtime's own cleanup" : "a destructor's last call");
  set_formatted(finding, "title", "%s %s %s%s%s", place, words_for(kind)->verb,
                text_field(pair, "call"),
                is_held                             ? ""
                : is_listed(kind, "wait lock heap") ? " during DLL detach"
                                                    : " in an exit handler",
                flag_field(pair, "hung") ? ", and hung there in this run" : "");
  /* An allocation can need more of the heap's locks than a free can. */
  add_number(finding, "rank",
             flag_field(pair, "hung") * RANK_IF_HUNG + field_is(pair, "call", "HeapAlloc"));
  set_number(finding, "count", number_field(pair, "count"));
  json_object_set(finding, "other", field(pair, "other"));
  if (field(pair, "target"))
    json_array_append(array_field(finding, "targets"), field(pair, "target"));
  if (housekeeping)
    set_text(finding, "level", "note");
  /* Without names, the outermost frame is the same start-up code for every destructor. */
  char *identity =
      identify_frame(actor && !*frame_function(actor) ? innermost_own_frame(frames) : actor);
  set_formatted(finding, "key", "%s %s %s", kind, text_field(process, "name"), identity);
  free(identity);
  free(place);
  return finding;
}

static json_t *from_exits(const json_t *process) {
  const json_t *exits = field(process, "exits"), *first = json_array_get(exits, 0);
  FOR_EACH (second, exits) {
    if (number_field(second, "code") == number_field(first, "code") ||
        number_field(second, "id") == number_field(first, "id"))
      continue;
    json_t *finding = new_finding("race", process, field(first, "frames"));
    set_formatted(finding, "title",
                  "two threads began to exit: %s(%" PRId64 ") and %s(%" PRId64 ")",
                  text_field(first, "call"), number_field(first, "code"),
                  text_field(second, "call"), number_field(second, "code"));
    json_object_set_new(finding, "other",
                        json_pack("{sOsssO}", "id", field(second, "id"), "standing",
                                  "began the second exit", "frames", field(second, "frames")));
    return finding;
  }
  return NULL;
}

static json_t *from_unwritten(const json_t *process) {
  const json_t *unwritten = field(process, "unwritten");
  if (!unwritten)
    return NULL;
  json_t *finding = new_finding("unwritten", process,
                                field(json_array_get(field(process, "exits"), 0), "frames"));
  set_formatted(finding, "title",
                "%" PRId64 " bytes were still in stdio's buffers (descriptor %" PRId64 ") at %s",
                number_field(unwritten, "bytes"), number_field(unwritten, "descriptor"),
                text_field(unwritten, "call"));
  return finding;
}

static bool is_suppressed(const json_t *finding, const json_t *suppressions) {
  FOR_EACH (rule, suppressions) {
    const char *pattern = text_field(rule, "pattern");
    if ((field_is(rule, "kind", "*") || field_is(rule, "kind", text_field(finding, "kind"))) &&
        (stack_matches(field(finding, "frames"), pattern) ||
         matches(pattern, text_field(finding, "process"))))
      return true;
  }
  return false;
}

/* Takes over the finding. Of two alike, the one that ranks higher speaks for both. */
static void merge(json_t *by_key, json_t *finding, const json_t *suppressions) {
  if (!finding)
    return;
  if (field_is(finding, "level", "finding") && is_suppressed(finding, suppressions))
    set_text(finding, "level", "suppressed");
  char *key = format_text("%s %s", text_field(finding, "level"),
                          text_field(finding, field(finding, "key") ? "key" : "title"));
  json_object_del(finding, "key");
  json_t *twin = json_incref(field(by_key, key));
  bool replaces = !twin || number_field(finding, "rank") > number_field(twin, "rank");
  json_t *kept = replaces ? finding : twin, *lost = replaces ? twin : finding;
  add_number(kept, "count", number_field(lost, "count"));
  if (field(lost, "targets"))
    json_array_extend(array_field(kept, "targets"), field(lost, "targets"));
  json_object_set(by_key, key, kept);
  json_decref(twin);
  json_decref(finding);
  free(key);
}

static bool outranks(const json_t *left, const json_t *right) {
  bool is_finding = field_is(left, "level", "finding");
  if (is_finding != field_is(right, "level", "finding"))
    return is_finding;
  return number_field(left, "rank") > number_field(right, "rank");
}

PRINTF_LIKE(2, 3) static void say_once(json_t *sentences, const char *format, ...) {
  buffer sentence = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(&sentence, format, arguments);
  va_end(arguments);
  if (!has_text(sentences, sentence.bytes))
    json_array_append_new(sentences, text_value(sentence.bytes));
  buffer_free(&sentence);
}

static json_t *list_blind_spots(const plan *command, const json_t *observed) {
  json_t *sentences = json_array(), *checked = json_object();
  FOR_EACH (name, field(observed, "unwatched"))
    say_once(sentences,
             "%s ran without the probe: it is statically linked, or its parent cleared "
             "the environment.",
             as_text(name));
  if (flag_field(observed, "overflowed"))
    say_once(sentences, "The probe's log filled up, so later threads and locks were not recorded.");
  FOR_EACH (process, field(observed, "processes"))
    FOR_EACH (module, field(process, "modules")) {
      const char *path = as_text(module), *name = base_name(path);
      if (field(checked, path))
        continue;
      set_flag(checked, path, true);
      if (has_static_winpthreads(path))
        say_once(sentences,
                 "%s has winpthreads linked statically, which hides its mutexes and "
                 "condition variables; link libwinpthread-1.dll to audit them.",
                 name);
      if (command->where->is_wine && same_letters(name, "ucrtbase.dll") && !command->where->ucrt &&
          starts_with(path, command->where->prefix))
        say_once(sentences, "This ran on Wine's UCRT, which does not allocate where Microsoft's "
                            "does, as in the locale calls under libc++'s stream destructors. Audit "
                            "with --ucrt too.");
    }
  say_once(sentences, "Locks built from atomic instructions alone are never visible.");
  json_decref(checked);
  return sentences;
}

json_t *make_findings(const plan *command, const json_t *record, const json_t *suppressions) {
  const json_t *observed = field(record, "audit");
  json_t *by_key = json_object(), *audit = json_pack("{s[]s[]}", "findings", "processes");
  FOR_EACH (process, field(observed, "processes")) {
    FOR_EACH (pair, field(process, "pairs"))
      merge(by_key, from_pair(process, pair), suppressions);
    merge(by_key, from_exits(process), suppressions);
    merge(by_key, from_unwritten(process), suppressions);
    if (size_of_field(process, "threads") > 1)
      json_array_append_new(field(audit, "processes"),
                            json_pack("{sOsOsO}", "pid", field(process, "pid"), "name",
                                      field(process, "name"), "threads",
                                      field(process, "threads")));
  }
  const char *key;
  json_t *finding;
  json_object_foreach (by_key, key, finding)
    json_array_append(field(audit, "findings"), finding);
  json_decref(by_key);
  sort_array(field(audit, "findings"), outranks);
  set_number(audit, "watched", (int64_t)size_of_field(observed, "processes"));
  set_flag(audit, "overflowed", flag_field(observed, "overflowed"));
  set_number(audit, "code", number_field(record, "code"));
  json_object_set_new(audit, "unwatched", list_blind_spots(command, observed));
  return audit;
}

size_t count_findings(const json_t *audit, const char *level) {
  size_t count = 0;
  FOR_EACH (finding, field(audit, "findings"))
    count += field_is(finding, "level", level);
  return count;
}

json_t *choose_targets(const json_t *audit) {
  json_t *targets = json_array();
  FOR_EACH (finding, field(audit, "findings"))
    FOR_EACH (target, field(finding, "targets")) {
      bool known = !field_is(finding, "level", "finding");
      FOR_EACH (earlier, targets)
        known = known || json_equal(earlier, target);
      if (!known && json_array_size(targets) < PROBE_MAX_TARGETS)
        json_array_append(targets, target);
    }
  return targets;
}
