/* Adding and removing hooks. */
#include "runtime/state.h"

quietus_status quietus_add_hook(const char *name, quietus_hook hook, void *context) {
  if (!name || !hook)
    return QUIETUS_INVALID_ARGUMENT;
  quietus__state *state = quietus__process();
  quietus__watchdog_settle(&state->watchdog);
  quietus__hook_entry entry = {.hook = hook, .context = context};
  quietus__copy_name(entry.name, name);
  quietus__acquire(&state->hooks_lock);
  bool fits = state->hook_count < QUIETUS_MAX_HOOKS;
  if (fits)
    state->hooks[state->hook_count++] = entry;
  quietus__release(&state->hooks_lock);
  return fits ? QUIETUS_OK : QUIETUS_LIMIT_REACHED;
}

quietus_status quietus_remove_hook(quietus_hook hook, void *context) {
  quietus__state *state = quietus__process();
  quietus__acquire(&state->hooks_lock);
  unsigned after = state->hook_count;
  while (after &&
         (state->hooks[after - 1].hook != hook || state->hooks[after - 1].context != context))
    after--;
  bool found = after != 0;
  if (found) {
    for (; after < state->hook_count; after++)
      state->hooks[after - 1] = state->hooks[after];
    state->hook_count--;
  }
  quietus__release(&state->hooks_lock);
  return found ? QUIETUS_OK : QUIETUS_INVALID_ARGUMENT;
}
