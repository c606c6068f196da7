#include "runtime/hooks.h"

#include "runtime/message.h"
#include "runtime/step.h"

#include <stdlib.h>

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

bool quietus__has_hooks(quietus__state *state) {
  quietus__acquire(&state->hooks_lock);
  bool any = state->hook_count != 0;
  quietus__release(&state->hooks_lock);
  return any;
}

static bool take_newest(quietus__state *state, quietus__hook_entry *entry) {
  quietus__acquire(&state->hooks_lock);
  bool any = state->hook_count != 0;
  if (any)
    *entry = state->hooks[--state->hook_count];
  quietus__release(&state->hooks_lock);
  return any;
}

void quietus__run_hooks(quietus__state *state) {
  for (quietus__hook_entry entry; take_newest(state, &entry);) {
    quietus__trace("hook '%s'", entry.name);
    if (!quietus__can_risk_blocking()) {
      quietus__say("hook '%s' was skipped: no thread could be had to bound it", entry.name);
      quietus_fail(EXIT_FAILURE);
      continue;
    }
    quietus__step_begin((quietus__step){.kind = "hook",
                                        .name = entry.name,
                                        .limit_ms = atomic_load(&state->deadline_ms),
                                        .is_foreign = true});
    int failure = entry.hook(entry.context);
    quietus__step_end();
    if (failure)
      quietus__say("hook '%s' failed with code %d", entry.name, failure);
    quietus_fail(failure);
  }
}
