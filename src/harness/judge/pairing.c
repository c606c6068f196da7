#include "judge/pairing.h"

/* A thread that ended or blocked this shortly before the exit could as well not have. */
enum { NEAR_MISS_MS = 50, MOST_WAKER_HOPS = 3 };

typedef enum standing { JOINED, ENDED_EARLIER, STOPPED, JUST_ENDED, WAKEABLE, ACTIVE } standing;

typedef struct rules {
  const watched_process *process;
  const probe_use **by_object; /* it ends in NULL */
  uint64_t *awaited_until;     /* for each thread; NULL until it is needed */
  use_pair *pairs;
  id_map *pair_places;
} rules;

static int compare_objects(const void *left_use, const void *right_use) {
  const probe_use *left = *(const probe_use *const *)left_use;
  const probe_use *right = *(const probe_use *const *)right_use;
  if (left->object != right->object)
    return left->object < right->object ? -1 : 1;
  return left->first < right->first ? -1 : left->first > right->first;
}

static const probe_use **first_use_of(const rules *audit, uint64_t object) {
  size_t low = 0, high = length_of(audit->process->uses);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (audit->by_object[middle]->object < object)
      low = middle + 1;
    else
      high = middle;
  }
  return audit->by_object + low;
}

#define FOR_EACH_USE(use, audit, of)                                                               \
  for (const probe_use *const *use##_at = first_use_of(audit, of), *use;                           \
       (use = *use##_at) != NULL && use->object == (of); use##_at++)

static const probe_thread *thread_of(const rules *audit, uint32_t number) {
  return &audit->process->threads[number];
}

/* The moment that matters to this exit-time use. */
static exit_moment moment_of(const rules *audit, const probe_use *at_exit) {
  return at_exit->phase == PHASE_DETACH && audit->process->at_last_call ? AT_LAST_CALL
                                                                        : AT_HANDLERS;
}

static const probe_thread *thread_then(const rules *audit, uint32_t number, exit_moment moment) {
  const exit_view *view = view_at(audit->process, moment);
  return view && number < length_of(view->threads) ? &view->threads[number]
                                                   : thread_of(audit, number);
}

/* A finding is about what the program does by itself, so no signal is counted on to wake it. */
static bool waited_forever(const rules *audit, const probe_thread *thread, exit_moment moment) {
  const exit_view *view = view_at(audit->process, moment);
  const thread_state *threads = view ? view->stacks.threads : NULL;
  FOR_EACH (const thread_state, captured, threads)
    if (captured->id == thread->id)
      return captured->wait == WAIT_FOREVER || captured->wait == WAIT_FOR_SIGNAL;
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
    return thread->ended_ms + NEAR_MISS_MS < audit->process->exit_began_ms ? ENDED_EARLIER
                                                                           : JUST_ENDED;
  exit_moment moment = moment_of(audit, at_exit);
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

/* The exiting thread had the lock after the other's last use, and before it could be too late. */
static bool was_handed_back(const rules *audit, const probe_use *other, uint32_t exiting) {
  FOR_EACH_USE (use, audit, other->object)
    if (use->thread == exiting && use->phase != PHASE_DETACH &&
        probe_class_of(use->call) == PROBE_LOCK && use->last > other->last)
      return true;
  return false;
}

static bool was_heard(const rules *audit, const probe_use *signal, uint32_t exiting) {
  FOR_EACH_USE (wait, audit, signal->object)
    if (wait->thread == exiting && wait->phase != PHASE_DETACH &&
        probe_class_of(wait->call) == PROBE_WAIT)
      return true;
  return false;
}

/* After that use the thread gave a signal, or let go of a lock, that the exiting one then took. */
static bool was_waited_for(rules *audit, const probe_use *other, uint32_t exiting) {
  if (audit->awaited_until)
    return other->last <= audit->awaited_until[other->thread];
  uint64_t *until = allocate(length_of(audit->process->threads) * sizeof *until);
  FOR_EACH (const probe_use, use, audit->process->uses)
    if (use->last > until[use->thread] &&
        (use->call == CALL_WAKE
             ? was_heard(audit, use, exiting)
             : probe_class_of(use->call) == PROBE_LOCK && was_handed_back(audit, use, exiting)))
      until[use->thread] = use->last;
  audit->awaited_until = until;
  return other->last <= until[other->thread];
}

static const char *exposure_if_stopped(const rules *audit, const probe_use *other,
                                       const probe_use *at_exit) {
  const watched_process *process = audit->process;
  exit_moment moment = moment_of(audit, at_exit);
  const probe_thread *then = thread_then(audit, other->thread, moment);
  uint64_t began = moment == AT_LAST_CALL ? process->last_call_began : process->exit_began;
  if (at_exit->phase != PHASE_DETACH)
    return NULL;
  if (began && other->last >= began)
    return "used it after the exit had begun";
  return then->wait_mutex == other->object &&
                 then->wait_began_ms + NEAR_MISS_MS >= process->exit_began_ms &&
                 !was_handed_back(audit, other, at_exit->thread)
             ? "let go of it just before the exit, and nothing waited for that"
             : NULL;
}

/* Why the other thread could have been in the middle of its use at the exit, or NULL. */
static const char *exposure(rules *audit, const probe_use *other, const probe_use *at_exit) {
  bool holds_it = probe_holds(thread_of(audit, other->thread), other->object);
  switch (standing_of(audit, other->thread, at_exit, MOST_WAKER_HOPS)) {
  case ACTIVE:
    return holds_it ? "held it at the exit" : "was alive at the exit and not provably stopped";
  case WAKEABLE:
    return "was waiting for a thread that had not stopped";
  case STOPPED:
    return holds_it ? "held it at the exit" : exposure_if_stopped(audit, other, at_exit);
  case JUST_ENDED:
    if (other->call != CALL_WAKE && was_waited_for(audit, other, at_exit->thread))
      return NULL;
    return "ended just before the exit, and nothing waited for it";
  default:
    return NULL;
  }
}

static probe_target target_of(const rules *audit, const probe_use *other,
                              const probe_use *at_exit) {
  probe_target target = {other->site, (uint32_t)(other->object & 0xfff), 0};
  FOR_EACH_USE (use, audit, other->object)
    if (use->thread != at_exit->thread && use->call == other->call)
      target.uses += use->count;
  return target;
}

static void add_pair(rules *audit, finding_kind kind, const probe_use *at_exit,
                     const probe_use *other, const char *why) {
  uint64_t key = (uint64_t)at_exit->stack << 24 | (uint64_t)kind << 16 |
                 (uint64_t)at_exit->call << 8 | (at_exit->flags & USE_UNFINISHED);
  if (look_up_id(audit->pair_places, key) == NOT_FOUND) {
    map_id(&audit->pair_places, key, length_of(audit->pairs));
    APPEND(audit->pairs, (use_pair){kind, at_exit, other, why, 0, NULL});
  }
  use_pair *pair = &audit->pairs[look_up_id(audit->pair_places, key)];
  pair->count += at_exit->count;
  if (other && probe_class_of(other->call) != PROBE_HEAP &&
      length_of(pair->targets) < PROBE_MAX_TARGETS)
    APPEND(pair->targets, target_of(audit, other, at_exit));
}

typedef struct exposed_use {
  const probe_use *use; /* NULL for none */
  const char *why;
} exposed_use;

/* The commonest use of this class, and with these flags, that could have been cut. */
static exposed_use find_exposed(rules *audit, const probe_use *at_exit, probe_class class,
                                unsigned flags) {
  exposed_use best = {0};
  FOR_EACH_USE (other, audit, at_exit->object) {
    bool sheltered = at_exit->phase == PHASE_DETACH && (other->flags & USE_ONLY_UNDER_LOADER_LOCK);
    if (other->thread == at_exit->thread || probe_class_of(other->call) != class || sheltered ||
        (other->flags & flags) != flags || (best.use && best.use->count >= other->count))
      continue;
    const char *why = exposure(audit, other, at_exit);
    if (why)
      best = (exposed_use){other, why};
  }
  return best;
}

static bool pair_with_exposed(rules *audit, finding_kind kind, const probe_use *at_exit,
                              probe_class class, unsigned flags) {
  exposed_use other = find_exposed(audit, at_exit, class, flags);
  if (other.use)
    add_pair(audit, kind, at_exit, other.use, other.why);
  return other.use != NULL;
}

/* glibc's pthread_cond_destroy waits for the waiters to leave. */
static void pair_with_waiter(rules *audit, const probe_use *at_exit) {
  FOR_EACH_USE (other, audit, at_exit->object)
    if (other->call == CALL_WAIT_CONDITION && other->thread != at_exit->thread &&
        !thread_of(audit, other->thread)->ended &&
        standing_of(audit, other->thread, at_exit, 0) != JOINED) {
      add_pair(audit, FINDING_DESTROYED, at_exit, other, "was alive and waits on it");
      return;
    }
}

static void examine_detach(rules *audit, const probe_use *use) {
  probe_class class = probe_class_of(use->call);
  if (class == PROBE_HEAP) {
    /* HeapLock is recorded as a lock on the heap's handle. */
    if (!pair_with_exposed(audit, FINDING_HEAP, use, PROBE_HEAP, 0))
      pair_with_exposed(audit, FINDING_HEAP, use, PROBE_LOCK, 0);
  } else if (class == PROBE_LOCK) {
    pair_with_exposed(audit, FINDING_LOCK, use, PROBE_LOCK, 0);
  } else if (class == PROBE_WAIT && !pair_with_exposed(audit, FINDING_WAIT, use, PROBE_SIGNAL, 0) &&
             (use->flags & USE_UNFINISHED)) {
    add_pair(audit, FINDING_WAIT, use, NULL, NULL);
  }
}

static void examine_handler(rules *audit, const probe_use *use) {
  if (probe_class_of(use->call) == PROBE_LOCK)
    pair_with_exposed(audit, FINDING_BLOCKED, use, PROBE_LOCK, USE_HELD_ACROSS_READ);
  else if (use->call == CALL_DESTROY_CONDITION)
    pair_with_waiter(audit, use);
  else if (probe_class_of(use->call) == PROBE_DESTROY)
    pair_with_exposed(audit, FINDING_DESTROYED, use, PROBE_LOCK, 0);
}

/* ExitProcess needs the loader lock, which a thread may hold while it waits for one of ours. */
static void examine_held_lock(rules *audit, const probe_use *use) {
  const watched_process *process = audit->process;
  if (use->thread + 1 != process->exiting_thread || !process->last_call_began ||
      probe_class_of(use->call) != PROBE_LOCK ||
      !probe_holds(thread_then(audit, use->thread, AT_LAST_CALL), use->object))
    return;
  probe_use at_last_call = *use;
  at_last_call.first = process->last_call_began;
  exposed_use other = find_exposed(audit, &at_last_call, PROBE_LOCK, USE_UNDER_LOADER_LOCK);
  if (other.use)
    add_pair(audit, FINDING_LOADER, use, other.use, other.why);
}

use_pair *find_pairs(const watched_process *process) {
  size_t count = length_of(process->uses);
  rules audit = {.process = process,
                 .by_object = (const probe_use **)allocate((count + 1) * sizeof(probe_use *))};
  for (size_t i = 0; i < count; i++)
    audit.by_object[i] = &process->uses[i];
  qsort((void *)audit.by_object, count, sizeof(probe_use *), compare_objects);
  FOR_EACH (const probe_use, use, process->uses) {
    if (use->phase == PHASE_DETACH)
      examine_detach(&audit, use);
    else
      examine_held_lock(&audit, use);
    if (use->phase == PHASE_HANDLERS)
      examine_handler(&audit, use);
  }
  free((void *)audit.by_object);
  free(audit.awaited_until);
  free_id_map(audit.pair_places);
  return audit.pairs;
}

void free_pairs(use_pair *pairs) {
  FOR_EACH (use_pair, pair, pairs)
    arrfree(pair->targets);
  arrfree(pairs);
}
