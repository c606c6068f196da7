#include "runtime/hooks.h"

#include "runtime/message.h"
#include "runtime/step.h"

#include <stdlib.h>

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
