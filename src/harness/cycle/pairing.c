#include "cycle/pairing.h"

#include <stdlib.h>

/* A thread that ended or blocked this shortly before the exit could as well not have. */
enum { NEAR_MISS_MS = 50, MOST_PAIRS = 2000, MOST_WAKER_HOPS = 3 };

typedef enum standing { JOINED, ENDED_EARLIER, STOPPED, JUST_ENDED, WAKEABLE, ACTIVE } standing;

/* The uses that the rules look through, sorted by object. */
typedef struct rules {
  const process_log *from;
  const probe_use **by_object;
  json_t *pairs;
} rules;

const char *call_words(unsigned call) {
#define CALL_WORDS(name, class, words) words,
  static const char *const words[] = {PROBE_CALLS(CALL_WORDS)};
#undef CALL_WORDS
  return call < CALL_COUNT ? words[call] : "";
}

json_t *describe_stack(const process_log *from, const probe_use *use) {
  json_t *frames = json_array();
  for (uint32_t i = 0; from->view->space && i < use->frame_count && i < PROBE_MAX_FRAMES; i++) {
    json_t *frame = use->frames[i] ? describe_address(from->view->space, use->frames[i] - 1) : NULL;
    /* The unwinder runs on past the start of a thread that is still starting. */
    if (frame && !field(frame, "module")) {
      json_decref(frame);
      break;
    }
    if (frame)
      json_array_append_new(frames, frame);
  }
  return frames;
}

static int compare_objects(const void *left_use, const void *right_use) {
  const probe_use *left = *(const probe_use *const *)left_use;
  const probe_use *right = *(const probe_use *const *)right_use;
  if (left->object != right->object)
    return left->object < right->object ? -1 : 1;
  return left->first < right->first ? -1 : left->first > right->first;
}

static const probe_use **first_use_of(const rules *audit, uint64_t object) {
  size_t low = 0, high = audit->from->use_count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (audit->by_object[middle]->object < object)
      low = middle + 1;
    else
      high = middle;
  }
  return audit->by_object + low;
}

/* The list ends in NULL. */
#define FOR_EACH_USE(use, audit, of)                                                               \
  for (const probe_use *const *use##_at = first_use_of(audit, of), *use;                           \
       (use = *use##_at) != NULL && use->object == (of); use##_at++)

static const probe_thread *thread_of(const rules *audit, uint32_t number) {
  return &audit->from->log->threads[number];
}

/* Which view shows the moment that matters to this exit-time use. */
static size_t moment_of(const rules *audit, const probe_use *at_exit) {
  return at_exit->phase == PHASE_DETACH && audit->from->view->captures[1] ? 1 : 0;
}

static const probe_thread *thread_then(const rules *audit, uint32_t number, size_t moment) {
  const exit_view *view = audit->from->view;
  return number < view->thread_counts[moment] ? &view->threads[moment][number]
                                              : thread_of(audit, number);
}

static bool waited_forever(const rules *audit, const probe_thread *thread, size_t moment) {
  FOR_EACH (captured, field(audit->from->view->captures[moment], "threads"))
    if (number_field(captured, "id") == thread->id)
      return field_is(captured, "wait", "forever");
  return false;
}

static standing standing_of(const rules *audit, uint32_t number, const probe_use *at_exit,
                            int hops) {
  const probe_thread *thread = thread_of(audit, number);
  FOR_EACH_USE (join, audit, thread->handle)
    if (join->call == CALL_JOIN_THREAD && join->first > thread->started &&
        join->first < at_exit->first)
      return JOINED;
  if (thread->ended)
    return thread->ended_ms + NEAR_MISS_MS < audit->from->process->exit_began_ms ? ENDED_EARLIER
                                                                                 : JUST_ENDED;
  size_t moment = moment_of(audit, at_exit);
  if (!waited_forever(audit, thread, moment) || thread_then(audit, number, moment)->is_locking)
    return ACTIVE;
  uint64_t awaited = thread_then(audit, number, moment)->waiting_on;
  FOR_EACH_USE (signal, audit, awaited)
    if (hops && signal->call == CALL_WAKE && signal->thread != at_exit->thread &&
        signal->thread != number &&
        standing_of(audit, signal->thread, at_exit, hops - 1) >= WAKEABLE)
      return WAKEABLE;
  return STOPPED;
}

static bool holds(const rules *audit, const probe_thread *thread, uint64_t lock) {
  for (uint32_t i = 0; i < thread->held_count && i < PROBE_MAX_HELD; i++)
    if (audit->from->log->uses[thread->held[i] % PROBE_MAX_USES].object == lock)
      return true;
  return false;
}

/* The exiting thread had the lock after the other's last use, and before it could be too late. */
static bool was_handed_back(const rules *audit, const probe_use *other, const probe_use *at_exit) {
  FOR_EACH_USE (use, audit, other->object)
    if (use->thread == at_exit->thread && use->phase != PHASE_DETACH &&
        probe_class_of(use->call) == PROBE_LOCK && use->last > other->last)
      return true;
  return false;
}

/* After that use the thread gave a signal, or let go of a lock, that the exiting thread then took.
 */
static bool was_waited_for(const rules *audit, const probe_use *other, const probe_use *at_exit) {
  for (size_t i = 0; i < audit->from->use_count; i++) {
    const probe_use *later = audit->from->uses[i];
    if (later->thread != other->thread || later->last < other->last)
      continue;
    if (probe_class_of(later->call) == PROBE_LOCK && was_handed_back(audit, later, at_exit))
      return true;
    FOR_EACH_USE (wait, audit, later->object)
      if (later->call == CALL_WAKE && wait->thread == at_exit->thread &&
          wait->phase != PHASE_DETACH && probe_class_of(wait->call) == PROBE_WAIT)
        return true;
  }
  return false;
}

/* Why the other thread could have been in the middle of its use at the exit, or NULL. */
static const char *exposure(const rules *audit, const probe_use *other, const probe_use *at_exit) {
  const probe_process *process = audit->from->process;
  const probe_thread *thread = thread_of(audit, other->thread);
  const probe_thread *then = thread_then(audit, other->thread, moment_of(audit, at_exit));
  uint64_t began = moment_of(audit, at_exit) ? process->last_call_began : process->exit_began;
  switch (standing_of(audit, other->thread, at_exit, MOST_WAKER_HOPS)) {
  case ACTIVE:
    return holds(audit, thread, other->object) ? "held it at the exit"
                                               : "was alive at the exit and not provably stopped";
  case WAKEABLE:
    return "was waiting for a thread that had not stopped";
  case STOPPED:
    if (holds(audit, thread, other->object))
      return "held it at the exit";
    if (began && other->last >= began && at_exit->phase == PHASE_DETACH)
      return "used it after the exit had begun";
    return then->wait_mutex == other->object && at_exit->phase == PHASE_DETACH &&
                   then->wait_began_ms + NEAR_MISS_MS >= process->exit_began_ms &&
                   !was_handed_back(audit, other, at_exit)
               ? "let go of it just before the exit, and nothing waited for that"
               : NULL;
  case JUST_ENDED:
    if (other->call != CALL_WAKE && was_waited_for(audit, other, at_exit))
      return NULL;
    return "ended just before the exit, and nothing waited for it";
  default:
    return NULL;
  }
}

static json_t *describe_target(const rules *audit, const probe_use *other,
                               const probe_use *at_exit) {
  json_int_t uses = 0;
  FOR_EACH_USE (use, audit, other->object)
    if (use->thread != at_exit->thread && use->call == other->call)
      uses += use->count;
  return json_pack("{sIsIsI}", "site", (json_int_t)other->site, "page_offset",
                   (json_int_t)(other->object & 0xfff), "uses", uses);
}

static void add_pair(rules *audit, const char *kind, const probe_use *at_exit,
                     const probe_use *other, const char *why) {
  if (json_array_size(audit->pairs) >= MOST_PAIRS)
    return;
  json_t *pair = json_pack("{sssssIsbso}", "kind", kind, "call", call_words(at_exit->call), "count",
                           (json_int_t)at_exit->count, "hung", at_exit->flags & USE_UNFINISHED,
                           "frames", describe_stack(audit->from, at_exit));
  if (other) {
    json_object_set_new(pair, "other",
                        json_pack("{sIssso}", "id", (json_int_t)thread_of(audit, other->thread)->id,
                                  "standing", why, "frames", describe_stack(audit->from, other)));
    if (probe_class_of(other->call) != PROBE_HEAP)
      json_object_set_new(pair, "target", describe_target(audit, other, at_exit));
  }
  json_array_append_new(audit->pairs, pair);
}

/* Pairs it with the first use of this class, and with these flags, that could have been cut. */
static bool pair_with_exposed(rules *audit, const char *kind, const probe_use *at_exit,
                              probe_class class, unsigned flags) {
  const probe_use *best = NULL;
  const char *best_why = NULL;
  FOR_EACH_USE (other, audit, at_exit->object) {
    bool sheltered = at_exit->phase == PHASE_DETACH && (other->flags & USE_ONLY_UNDER_LOADER_LOCK);
    if (other->thread == at_exit->thread || probe_class_of(other->call) != class || sheltered ||
        (other->flags & flags) != flags || (best && best->count >= other->count))
      continue;
    const char *why = exposure(audit, other, at_exit);
    if (why) {
      best = other;
      best_why = why;
    }
  }
  if (best)
    add_pair(audit, kind, at_exit, best, best_why);
  return best != NULL;
}

/* glibc's pthread_cond_destroy waits for the waiters to leave. */
static bool pair_with_waiter(rules *audit, const probe_use *at_exit) {
  FOR_EACH_USE (other, audit, at_exit->object)
    if (other->call == CALL_WAIT_CONDITION && other->thread != at_exit->thread &&
        !thread_of(audit, other->thread)->ended &&
        standing_of(audit, other->thread, at_exit, 0) != JOINED) {
      add_pair(audit, "destroyed", at_exit, other, "was alive and waits on it");
      return true;
    }
  return false;
}

static void examine_detach(rules *audit, const probe_use *use) {
  probe_class class = probe_class_of(use->call);
  if (class == PROBE_HEAP) {
    /* HeapLock is recorded as a lock on the heap's handle. */
    if (!pair_with_exposed(audit, "heap", use, PROBE_HEAP, 0))
      pair_with_exposed(audit, "heap", use, PROBE_LOCK, 0);
  } else if (class == PROBE_LOCK) {
    pair_with_exposed(audit, "lock", use, PROBE_LOCK, 0);
  } else if (class == PROBE_WAIT && !pair_with_exposed(audit, "wait", use, PROBE_SIGNAL, 0) &&
             (use->flags & USE_UNFINISHED)) {
    add_pair(audit, "wait", use, NULL, NULL);
  }
}

static void examine_handler(rules *audit, const probe_use *use) {
  if (probe_class_of(use->call) == PROBE_LOCK)
    pair_with_exposed(audit, "blocked", use, PROBE_LOCK, USE_HELD_ACROSS_READ);
  else if (use->call == CALL_DESTROY_CONDITION)
    pair_with_waiter(audit, use);
  else if (probe_class_of(use->call) == PROBE_DESTROY)
    pair_with_exposed(audit, "destroyed", use, PROBE_LOCK, 0);
}

/* ExitProcess needs the loader lock, which a thread may hold while it waits for one of ours. */
static void examine_held_locks(rules *audit) {
  const probe_process *process = audit->from->process;
  uint32_t exiting = atomic_load(&process->exiting_thread);
  if (!exiting || !process->last_call_began)
    return;
  const probe_thread *thread = thread_then(audit, (exiting - 1) % PROBE_MAX_THREADS, 1);
  for (uint32_t i = 0; i < thread->held_count && i < PROBE_MAX_HELD; i++) {
    probe_use held = audit->from->log->uses[thread->held[i] % PROBE_MAX_USES];
    held.first = process->last_call_began;
    pair_with_exposed(audit, "loader", &held, PROBE_LOCK, USE_UNDER_LOADER_LOCK);
  }
}

json_t *find_pairs(const process_log *from) {
  rules audit = {from, (const probe_use **)allocate((from->use_count + 1) * sizeof(probe_use *)),
                 json_array()};
  for (size_t i = 0; i < from->use_count; i++)
    audit.by_object[i] = from->uses[i];
  qsort((void *)audit.by_object, from->use_count, sizeof(probe_use *), compare_objects);
  examine_held_locks(&audit);
  for (size_t i = 0; i < from->use_count; i++)
    if (from->uses[i]->phase == PHASE_DETACH)
      examine_detach(&audit, from->uses[i]);
    else if (from->uses[i]->phase == PHASE_HANDLERS)
      examine_handler(&audit, from->uses[i]);
  free((void *)audit.by_object);
  return audit.pairs;
}
