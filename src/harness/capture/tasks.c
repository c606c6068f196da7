#include "capture/capture.h"

#include "runtime/state.h"

static void add_name(const address_space *space, json_t *thread, const char *key,
                     const char *remote) {
  char name[QUIETUS_NAME_SIZE] = {0};
  /* Shorter reads, in case the name ends just before an unmapped page. */
  size_t size = sizeof name - 1;
  while (remote && size && !read_memory(space, (uintptr_t)remote, name, size))
    size--;
  if (remote && size)
    set_text(thread, key, name);
}

void add_task_names(const address_space *space, uint64_t anchor, json_t *threads) {
  struct {
    uintptr_t state;
    size_t mark;
  } found;
  unsigned count;
  /* A state with another mark is from another release. */
  if (!anchor || !read_memory(space, anchor, &found, sizeof found) ||
      found.mark != QUIETUS__STATE_MARK ||
      !read_memory(space, found.state + offsetof(quietus__state, thread_count), &count,
                   sizeof count))
    return;
  for (size_t i = 0; i < count && i < QUIETUS_MAX_THREADS; i++) {
    quietus__thread slot;
    if (!read_memory(space, found.state + offsetof(quietus__state, threads) + i * sizeof slot,
                     &slot, sizeof slot))
      return;
    slot.name[QUIETUS_NAME_SIZE - 1] = '\0';
    FOR_EACH (thread, threads)
      if (number_field(thread, "id") == (int64_t)atomic_load(&slot.id)) {
        set_text(thread, "name", slot.name);
        add_name(space, thread, "task", atomic_load(&slot.region));
        add_name(space, thread, "task", atomic_load(&slot.task));
      }
  }
}
