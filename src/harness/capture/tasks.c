#include "capture/capture.h"

#include "os/module.h"
#include "runtime/threads/registry.h"

static void add_name(json_t *thread, const char *key, quietus__name name) {
  char text[QUIETUS_NAME_SIZE] = {0};
  for (size_t i = 0; i < sizeof text - 1; i++)
    text[i] = atomic_load(&name[i]);
  if (*text)
    set_text(thread, key, text);
}

void add_task_names(const address_space *space, uint64_t anchor, json_t *threads) {
  quietus__module_anchor found;
  quietus__registry registry;
  /* A state with another mark is from another release. */
  if (!anchor || !read_memory(space, anchor, &found, sizeof found) ||
      found.mark != QUIETUS__STATE_MARK ||
      !read_memory(space, (uintptr_t)found.state, &registry, sizeof registry))
    return;
  for (size_t i = 0; i < atomic_load(&registry.slot_count) && i < QUIETUS_MAX_THREADS; i++) {
    quietus__thread slot;
    if (!read_memory(space, (uintptr_t)atomic_load(&registry.slots) + i * sizeof slot, &slot,
                     sizeof slot))
      return;
    FOR_EACH (thread, threads)
      if (number_field(thread, "id") == (int64_t)atomic_load(&slot.id)) {
        add_name(thread, "name", slot.name);
        if (atomic_load(&slot.regions))
          add_name(thread, "task", slot.region);
        add_name(thread, "task", slot.task);
      }
  }
}
