#include "cycle/uses.h"

static int by_object(const void *left_use, const void *right_use) {
  const probe_use *left = *(probe_use *const *)left_use, *right = *(probe_use *const *)right_use;
  return (left->object > right->object) - (left->object < right->object);
}

static bool is_held_at_last_call(const watched_process *process, uint64_t object) {
  const probe_thread *threads =
      process->at_last_call ? process->at_last_call->threads : process->threads;
  return process->exiting_thread && process->exiting_thread <= length_of(threads) &&
         probe_holds(&threads[process->exiting_thread - 1], object);
}

/* All of them are of one object. A count of 0 marks one that is to be dropped. */
static void select_among(const watched_process *process, probe_use *const *uses, size_t count) {
  bool is_shared = false, meets_the_exit = is_held_at_last_call(process, uses[0]->object);
  for (size_t i = 0; i < count; i++) {
    is_shared |= uses[i]->thread != uses[0]->thread;
    meets_the_exit |= uses[i]->phase != PHASE_RUNNING;
  }
  for (size_t i = 0; i < count; i++) {
    probe_class class = probe_class_of(uses[i]->call);
    if (class == PROBE_THREAD || class == PROBE_EXIT)
      continue;
    if (!is_shared && !(uses[i]->flags & USE_UNFINISHED))
      uses[i]->count = 0;
    if (!meets_the_exit)
      uses[i]->stack = 0;
  }
}

void select_uses(watched_process *process) {
  size_t count = length_of(process->uses);
  probe_use **sorted = (probe_use **)allocate(count * sizeof *sorted), *kept = NULL;
  for (size_t i = 0; i < count; i++)
    sorted[i] = &process->uses[i];
  qsort((void *)sorted, count, sizeof *sorted, by_object);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && sorted[end]->object == sorted[first]->object)
      end++;
    select_among(process, sorted + first, end - first);
  }
  free((void *)sorted);
  FOR_EACH (const probe_use, use, process->uses)
    if (use->count)
      APPEND(kept, *use);
  arrfree(process->uses);
  process->uses = kept;
}

typedef struct stack_table {
  address_space *space;
  watched_process *process;
  id_map *frame_places; /* by address; PROBE_FRAME for one of the probe's own */
} stack_table;

#define PROBE_FRAME (NOT_FOUND - 1)

static size_t place_frame(stack_table *table, uint64_t address) {
  size_t place = look_up_id(table->frame_places, address);
  stack_frame frame;
  if (place != NOT_FOUND)
    return place;
  place = PROBE_FRAME;
  if (describe_address(table->space, address - 1, &frame)) {
    place = length_of(table->process->frames);
    APPEND(table->process->frames, frame);
  }
  map_id(&table->frame_places, address, place);
  return place;
}

static logged_stack describe_stack(stack_table *table, const probe_stack *addresses) {
  logged_stack stack = {0};
  for (uint32_t i = 0; i < addresses->frame_count && i < PROBE_MAX_FRAMES; i++) {
    size_t place = addresses->frames[i] ? place_frame(table, addresses->frames[i]) : PROBE_FRAME;
    if (place == PROBE_FRAME)
      continue;
    /* The unwinder runs on past the start of a thread that is still starting. */
    if (!table->process->frames[place].module)
      break;
    APPEND(stack.frames, (uint32_t)place);
  }
  return stack;
}

void describe_stacks(const probe_log *log, address_space *space, watched_process *process) {
  stack_table table = {space, process, NULL};
  id_map *numbers = NULL;
  FOR_EACH (probe_use, use, process->uses) {
    if (!space || !use->stack || use->stack > PROBE_MAX_STACKS) {
      use->stack = 0;
      continue;
    }
    if (look_up_id(numbers, use->stack) == NOT_FOUND) {
      logged_stack stack = describe_stack(&table, &log->stacks[use->stack - 1]);
      APPEND(process->stacks, stack);
      map_id(&numbers, use->stack, length_of(process->stacks));
    }
    use->stack = (uint32_t)look_up_id(numbers, use->stack);
  }
  free_id_map(numbers);
  free_id_map(table.frame_places);
}
