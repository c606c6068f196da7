#include "runtime/exit/message.h"
#include "runtime/exit/phases.h"
#include "runtime/exit/step.h"

enum { VACANT_ENTRY, RESERVED_ENTRY, MOST_HOOK_RUNS = 16 * QUIETUS_MAX_HOOKS };

quietus_status quietus__add_buffer_hook(const char *name, quietus_hook hook, void *context,
                                        quietus__fork_handler on_fork) {
  quietus__state *state = quietus__process();
  quietus__watchdog_settle(&quietus__threads()->watchdog);
  for (size_t i = 0; name && hook && i < QUIETUS_MAX_HOOKS; i++) {
    quietus__hook_entry *entry = &state->hooks[i];
    size_t vacant = VACANT_ENTRY;
    if (!atomic_compare_exchange_strong(&entry->serial, &vacant, RESERVED_ENTRY))
      continue;
    atomic_store(&entry->hook, hook);
    atomic_store(&entry->context, context);
    atomic_store(&entry->on_fork, on_fork);
    quietus__set_name(entry->name, name);
    atomic_store(&entry->serial, atomic_fetch_add(&state->last_serial, 1) + 1);
    return QUIETUS_OK;
  }
  return name && hook ? QUIETUS_LIMIT_REACHED : QUIETUS_INVALID_ARGUMENT;
}

quietus_status quietus_add_hook(const char *name, quietus_hook hook, void *context) {
  return quietus__add_buffer_hook(name, hook, context, NULL);
}

/* The newest entry with this hook and context or, for a NULL hook, the next to run. Whoever then
 * swaps its serial for VACANT_ENTRY owns it. */
static quietus__hook_entry *find_hook(quietus_hook hook, void *context, size_t *serial) {
  quietus__state *state = quietus__process();
  quietus__hook_entry *newest = NULL;
  *serial = RESERVED_ENTRY;
  for (quietus__hook_entry *entry = state->hooks; entry < state->hooks + QUIETUS_MAX_HOOKS;
       entry++) {
    size_t own = atomic_load(&entry->serial);
    if (own > *serial &&
        (hook ? atomic_load(&entry->hook) == hook && atomic_load(&entry->context) == context
              : own > atomic_load(&state->last_inherited) || atomic_load(&entry->on_fork))) {
      newest = entry;
      *serial = own;
    }
  }
  return newest;
}

quietus_status quietus_remove_hook(quietus_hook hook, void *context) {
  size_t serial;
  for (quietus__hook_entry *entry; hook && (entry = find_hook(hook, context, &serial)) != NULL;)
    if (atomic_compare_exchange_strong(&entry->serial, &serial, VACANT_ENTRY))
      return QUIETUS_OK;
  return QUIETUS_INVALID_ARGUMENT;
}

bool quietus__has_hooks(void) { return find_hook(NULL, NULL, &(size_t){0}) != NULL; }

void quietus__run_hooks(quietus__exit *current) {
  size_t serial;
  for (quietus__hook_entry *entry; (entry = find_hook(NULL, NULL, &serial)) != NULL;) {
    if (current->hooks_run++ >= MOST_HOOK_RUNS) {
      quietus__say(QUIETUS__FAILURE, "hooks keep being added; the rest were skipped");
      return;
    }
    char name[QUIETUS_NAME_SIZE];
    quietus__get_name(name, entry->name);
    quietus_hook hook = atomic_load(&entry->hook);
    void *context = atomic_load(&entry->context);
    quietus__say(QUIETUS__TRACE, "hook '%s'", name);
    bool has_begun = quietus__step_try_begin(
        current, (quietus__step){.kind = "hook", .name = name, .is_foreign = true});
    /* Taken inside the step, so that no cut can lose it in silence. */
    bool is_ours = atomic_compare_exchange_strong(&entry->serial, &serial, VACANT_ENTRY);
    if (!has_begun)
      continue;
    int failure = is_ours ? hook(context) : 0;
    quietus_fail(failure);
    quietus__step_end(current);
    if (failure)
      quietus__say(QUIETUS__NOTE, "hook '%s' failed with code %d", name, failure);
  }
}
