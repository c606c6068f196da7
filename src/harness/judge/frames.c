#include "judge/frames.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

bool is_system_frame(const stack_frame *frame) {
  static const char *const prefixes[] = {
      "ntdll.",  "kernel32.",     "kernelbase.",    "ucrtbase", "msvcr",    "vcruntime",
      "libc.so", "libpthread.so", "libwinpthread-", "ld-linux", "libgcc_s", "[vdso"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (starts_with_letters(module_name(frame), prefixes[i]))
      return true;
  return false;
}

bool is_startup_frame(const stack_frame *frame) {
  return is_listed(frame_function(frame),
                   "_execute_onexit_table _CRT_INIT __DllMainCRTStartup DllMainCRTStartup "
                   "_DllMainCRTStartup dllmain_dispatch dllmain_crt_process_detach "
                   "__scrt_dllmain_uninitialize_c __do_global_dtors __do_global_dtors_aux "
                   "__mingw_TLScallback __dyn_tls_dtor __dyn_tls_pthread __mingwthr_run_key_dtors "
                   "__mingwthr_run_key_dtors.part.0 emutls_destroy tls_callback run_dtor_list "
                   "__tmainCRTStartup mainCRTStartup _start __libc_start_main "
                   "__libc_start_call_main __run_exit_handlers __cxa_finalize exit");
}

static bool is_library_function(const char *function) {
  static const char *const prefixes[] = {"std::",     "__gthread",  "__gnu_cxx::", "pthread_",
                                         "__pthread", "___pthread", "__futex",     "__lll",
                                         "futex_",    "do_sema_",   "_pthread",    "sem_"};
  const char *name = strstr(function, " std::");
  /* A template's name begins with its return type. */
  name = name && name < function + strcspn(function, "(<") ? name + 1 : function;
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (starts_with(name, prefixes[i]))
      return true;
  return false;
}

/* The compiler wraps a static object's destructor in a function of its own. */
static bool is_wrapper(const char *function) {
  return starts_with(function, "__tcf_") || starts_with(function, "__dtor_") ||
         starts_with(function, "__cxx_global");
}

static bool is_own(const stack_frame *frame) {
  return frame->module && !is_system_frame(frame) && !is_startup_frame(frame);
}

size_t count_called_frames(const stack_frame *frames, exit_phase phase) {
  bool has_left_system = false;
  for (size_t i = 0; phase != PHASE_RUNNING && i < length_of(frames); i++) {
    const char *module = module_name(&frames[i]);
    bool is_loader = starts_with_letters(module, "ntdll.");
    /* The loader calls each DLL from functions that have no public name. */
    if (phase_begun_by(&frames[i]) || (phase == PHASE_DETACH && is_loader && has_left_system))
      return i;
    has_left_system |= !is_loader && !starts_with_letters(module, "kernel");
  }
  return length_of(frames);
}

const stack_frame *innermost_own_frame(const stack_frame *frames) {
  const stack_frame *fallback = NULL;
  FOR_EACH (const stack_frame, frame, frames) {
    if (!is_own(frame))
      continue;
    if (!is_library_function(frame_function(frame)) &&
        !starts_with(module_name(frame), "libstdc++") && !starts_with(module_name(frame), "libc++"))
      return frame;
    fallback = fallback ? fallback : frame;
  }
  return fallback;
}

const stack_frame *handler_frame(const stack_frame *frames, exit_phase phase) {
  const stack_frame *outermost = NULL, *named = NULL;
  for (size_t i = 0, count = count_called_frames(frames, phase); i < count; i++) {
    const stack_frame *frame = &frames[i];
    if ((outermost && is_startup_frame(frame)) ||
        is_listed(frame_function(frame), "_execute_onexit_table"))
      break;
    if (!is_own(frame))
      continue;
    outermost = frame;
    if (!is_wrapper(frame_function(frame)) || length_of(frame->source) > 1)
      named = frame;
  }
  return named ? named : outermost;
}

char *describe_place(const stack_frame *frame) {
  const char *module = module_name(frame);
  const source_place *chosen = NULL;
  FOR_EACH (const source_place, place, frame->source)
    if (!chosen || (is_library_function(chosen->function) && !is_wrapper(place->function)))
      chosen = place;
  if (chosen && chosen->line)
    return format_text("%s (%s:%" PRId64 ") in %s", chosen->function,
                       base_name(or_empty(chosen->file)), chosen->line, module);
  if (*frame_function(frame))
    return format_text("%s in %s", frame_function(frame), module);
  return format_text("%s+0x%" PRIx64, module, frame->offset);
}

char *identify_frame(const stack_frame *frame) {
  if (!frame || !frame->module)
    return copy_text("?");
  return *frame_function(frame) ? format_text("%s!%s", module_name(frame), frame_function(frame))
                                : format_text("%s+0x%" PRIx64, module_name(frame), frame->offset);
}

bool stack_matches(const stack_frame *frames, const char *pattern) {
  FOR_EACH (const stack_frame, frame, frames) {
    if (matches(pattern, frame_function(frame)) || matches(pattern, module_name(frame)))
      return true;
    FOR_EACH (const source_place, place, frame->source)
      if (matches(pattern, place->function))
        return true;
  }
  return false;
}

void notice_linked_exits(process_state *processes) {
  FOR_EACH (process_state, process, processes)
    FOR_EACH (thread_state, thread, process->threads)
      FOR_EACH (const stack_frame, frame, thread->frames)
        if (!thread->phase && !is_system_frame(frame) && phase_begun_by(frame) == PHASE_HANDLERS)
          thread->phase = PHASE_HANDLERS;
}
