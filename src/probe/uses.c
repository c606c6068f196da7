#include "probe/uses.h"

#include "os/memory.h"
#include "probe/platform.h"

#include <string.h>

enum { INDEX_SIZE = 2 * PROBE_MAX_USES, SITE_FRAMES = 6, MOST_EXIT_STACKS = 20000 };
enum { STACK_INDEX_SIZE = 2 * PROBE_MAX_STACKS, GRANULE_BITS = 8, GRANULE_INDEX_SIZE = 1 << 20 };

probe_log *probe_shared;
probe_process *probe_own;

/* Each entry is a place in the log, plus one. */
typedef struct log_indexes {
  /* Only its own thread adds a key, so a free place is all that two threads can race for. */
  _Atomic uint32_t uses[INDEX_SIZE];
  _Atomic uint32_t stacks[STACK_INDEX_SIZE];
  /* The latest use in each range of addresses, so that a free finds the locks that it covers. */
  _Atomic uint32_t granules[GRANULE_INDEX_SIZE];
} log_indexes;

static log_indexes *indexes;
static uint32_t exit_stacks;

void probe_open_process(probe_log *log) {
  /* After a fork the index still names the parent's uses, but by threads that no longer match. */
  platform_set_current(NULL);
  probe_own = NULL;
  if (!indexes && (indexes = quietus__map_memory(sizeof *indexes)) == NULL)
    return;
  uint32_t place = atomic_fetch_add(&log->process_count, 1);
  if (place >= PROBE_MAX_PROCESSES)
    return;
  memset(&log->processes[place], 0, sizeof *log->processes);
  log->processes[place].id = platform_process_id();
  probe_shared = log;
  probe_own = &log->processes[place];
}

uint64_t probe_tick(void) { return atomic_fetch_add(&probe_own->clock, 1) + 1; }

probe_thread *probe_self(void) {
  if (!probe_own)
    return NULL;
  probe_thread *thread = platform_current();
  if (thread || atomic_load(&probe_shared->thread_count) > PROBE_MAX_THREADS)
    return thread;
  uint32_t place = atomic_fetch_add(&probe_shared->thread_count, 1);
  if (place >= PROBE_MAX_THREADS)
    return NULL;
  thread = &probe_shared->threads[place];
  *thread = (probe_thread){.process = (uint32_t)(probe_own - probe_shared->processes),
                           .id = platform_thread_id(),
                           .handle = platform_thread_handle(),
                           .started = probe_tick()};
  platform_set_current(thread);
  return thread;
}

static uint32_t number_of(const probe_thread *thread) {
  return (uint32_t)(thread - probe_shared->threads);
}

exit_phase probe_phase_of(const probe_thread *thread) {
  uint32_t exiting = atomic_load_explicit(&probe_own->exiting_thread, memory_order_relaxed);
  if (platform_is_detaching())
    return PHASE_DETACH;
  return exiting == number_of(thread) + 1 && probe_own->exit_began ? PHASE_HANDLERS : PHASE_RUNNING;
}

static uint32_t mix(uint64_t value) { return (uint32_t)((value * 0x9e3779b97f4a7c15U) >> 32); }

/* Two threads may each store the same new stack, which only wastes a place. */
static uint32_t store_stack(const probe_stack *stack) {
  size_t size = stack->frame_count * sizeof *stack->frames;
  uint32_t place = 0, stored = 0;
  for (uint32_t i = 0; i < stack->frame_count; i++)
    place = mix(stack->frames[i] ^ (uint64_t)place << 24);
  for (place %= STACK_INDEX_SIZE;; place = (place + 1) % STACK_INDEX_SIZE) {
    uint32_t entry = atomic_load(&indexes->stacks[place]);
    const probe_stack *known = entry ? &probe_shared->stacks[entry - 1] : NULL;
    if (known && known->frame_count == stack->frame_count &&
        memcmp(known->frames, stack->frames, size) == 0)
      return entry;
    if (known)
      continue;
    if (!stored) {
      if (atomic_load(&probe_shared->stack_count) > PROBE_MAX_STACKS ||
          (stored = atomic_fetch_add(&probe_shared->stack_count, 1) + 1) > PROBE_MAX_STACKS)
        return 0;
      probe_shared->stacks[stored - 1] = *stack;
    }
    if (atomic_compare_exchange_strong(&indexes->stacks[place], &entry, stored))
      return stored;
  }
}

static void take_stack(probe_thread *thread, probe_use *use) {
  probe_stack stack;
  /* The unwinder takes locks of its own. */
  thread->depth++;
  stack.frame_count = platform_backtrace(stack.frames);
  thread->depth--;
  use->stack = store_stack(&stack);
  uint32_t count = stack.frame_count;
  if (use->phase == PHASE_RUNNING && count > SITE_FRAMES)
    count = SITE_FRAMES;
  use->site = 0;
  for (uint32_t i = 0; i < count; i++)
    use->site = mix((uint64_t)use->site << 12 | (stack.frames[i] & 0xfff));
}

static probe_use *store(const probe_use *draft) {
  if (atomic_load(&probe_shared->use_count) > PROBE_MAX_USES)
    return NULL;
  uint32_t place = atomic_fetch_add(&probe_shared->use_count, 1);
  if (place >= PROBE_MAX_USES)
    return NULL;
  probe_shared->uses[place] = *draft;
  return &probe_shared->uses[place];
}

static void begin_draft(probe_use *draft, const probe_thread *thread, probe_call call,
                        uint64_t object) {
  memset(draft, 0, sizeof *draft);
  draft->thread = number_of(thread);
  draft->call = (uint8_t)call;
  draft->phase = (uint8_t)probe_phase_of(thread);
  draft->object = object;
}

probe_use *probe_append(probe_thread *thread, probe_call call, uint64_t object) {
  probe_use draft;
  begin_draft(&draft, thread, call, object);
  draft.first = draft.last = probe_tick();
  draft.count = 1;
  take_stack(thread, &draft);
  return store(&draft);
}

static _Atomic uint32_t *latest_use_in(uint64_t granule) {
  return &indexes->granules[mix(granule) % GRANULE_INDEX_SIZE];
}

static probe_use *add(probe_thread *thread, probe_use *draft, uint32_t place) {
  if (draft->phase == PHASE_RUNNING)
    take_stack(thread, draft);
  draft->first = probe_tick();
  draft->flags = USE_ONLY_UNDER_LOADER_LOCK;
  probe_use *use = store(draft);
  if (!use)
    return NULL;
  uint32_t entry = (uint32_t)(use - probe_shared->uses) + 1;
  for (uint32_t vacant = 0; !atomic_compare_exchange_strong(&indexes->uses[place], &vacant, entry);
       vacant = 0)
    place = (place + 1) % INDEX_SIZE;
  _Atomic uint32_t *latest = latest_use_in(use->object >> GRANULE_BITS);
  while (probe_class_of(use->call) == PROBE_LOCK &&
         !atomic_compare_exchange_strong(latest, &use->neighbour, entry))
    continue;
  return use;
}

probe_use *probe_record(probe_thread *thread, probe_call call, uint64_t object) {
  probe_use draft;
  begin_draft(&draft, thread, call, object);
  bool by_site = draft.phase != PHASE_RUNNING;
  if (by_site && exit_stacks++ < MOST_EXIT_STACKS)
    take_stack(thread, &draft);
  probe_use *use = NULL;
  uint32_t place = mix(object ^ (uint64_t)(draft.thread * CALL_COUNT + call) << 40 ^ draft.site);
  for (place %= INDEX_SIZE; !use; place = (place + 1) % INDEX_SIZE) {
    uint32_t entry = atomic_load_explicit(&indexes->uses[place], memory_order_acquire);
    if (!entry) {
      /* Past the limit on stacks, each new object still gets one. */
      if (by_site && !draft.stack) {
        take_stack(thread, &draft);
        draft.site = 0;
      }
      use = add(thread, &draft, place);
      break;
    }
    use = &probe_shared->uses[entry - 1];
    if (use->object != object || use->thread != draft.thread || use->call != call ||
        use->phase != draft.phase || (by_site && use->site != draft.site))
      use = NULL;
  }
  if (!use)
    return NULL;
  use->count++;
  if (platform_holds_loader_lock()) {
    use->flags |= USE_UNDER_LOADER_LOCK;
  } else if (use->flags & USE_ONLY_UNDER_LOADER_LOCK) {
    use->flags &= (uint8_t)~USE_ONLY_UNDER_LOADER_LOCK;
    /* The first stack was of a use that no kill could cut, which would mislead. */
    if (use->count > 1 && !by_site)
      take_stack(thread, use);
  }
  /* The heap is too busy for a shared counter, and needs ordering only against the exit. */
  use->last = probe_class_of(call) == PROBE_HEAP
                  ? atomic_load_explicit(&probe_own->clock, memory_order_relaxed)
                  : probe_tick();
  return use;
}

uint64_t probe_find_shared_object(const probe_thread *thread, uint64_t begin, uint64_t size) {
  for (uint64_t granule = begin >> GRANULE_BITS; granule <= (begin + size) >> GRANULE_BITS;
       granule++)
    for (uint32_t entry = atomic_load(latest_use_in(granule)); entry;
         entry = probe_shared->uses[entry - 1].neighbour) {
      const probe_use *use = &probe_shared->uses[entry - 1];
      const probe_thread *user = &probe_shared->threads[use->thread % PROBE_MAX_THREADS];
      if (use->object - begin < size && user != thread && user->process == thread->process &&
          !user->ended)
        return use->object;
    }
  return 0;
}
