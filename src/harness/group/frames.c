#include "group/frames.h"

#include "capture/phase.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool is_startup_frame(const json_t *frame) {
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

static bool is_own(const json_t *frame) {
  return field(frame, "module") && !is_system_frame(frame) && !is_startup_frame(frame);
}

const json_t *innermost_own_frame(const json_t *frames) {
  const json_t *fallback = NULL;
  FOR_EACH (frame, frames) {
    if (!is_own(frame))
      continue;
    const char *module = base_name(text_field(frame, "module"));
    if (!is_library_function(frame_function(frame)) && !starts_with(module, "libstdc++") &&
        !starts_with(module, "libc++"))
      return frame;
    fallback = fallback ? fallback : frame;
  }
  return fallback;
}

const json_t *handler_frame(const json_t *frames) {
  const json_t *outermost = NULL, *named = NULL;
  FOR_EACH (frame, frames) {
    if (frame_phase(frame) != IN_PROGRAM || (outermost && is_startup_frame(frame)) ||
        is_listed(frame_function(frame), "_execute_onexit_table"))
      break;
    if (!is_own(frame))
      continue;
    outermost = frame;
    if (!is_wrapper(frame_function(frame)) || size_of_field(frame, "source") > 1)
      named = frame;
  }
  return named ? named : outermost;
}

char *describe_place(const json_t *frame) {
  const char *module = base_name(text_field(frame, "module"));
  const json_t *chosen = NULL;
  FOR_EACH (entry, field(frame, "source"))
    if (!chosen || (is_library_function(text_field(chosen, "function")) &&
                    !is_wrapper(text_field(entry, "function"))))
      chosen = entry;
  if (field(chosen, "line"))
    return format_text("%s (%s:%" PRId64 ") in %s", text_field(chosen, "function"),
                       base_name(text_field(chosen, "file")), number_field(chosen, "line"), module);
  if (*frame_function(frame))
    return format_text("%s in %s", frame_function(frame), module);
  return format_text("%s+0x%" PRIx64, module, number_field(frame, "offset"));
}

char *identify_frame(const json_t *frame) {
  const char *module = base_name(text_field(frame, "module"));
  return *frame_function(frame) ? format_text("%s!%s", module, frame_function(frame))
         : *module ? format_text("%s+0x%" PRIx64, module, number_field(frame, "offset"))
                   : copy_text("?");
}

bool stack_matches(const json_t *frames, const char *pattern) {
  FOR_EACH (frame, frames) {
    if (matches(pattern, frame_function(frame)) ||
        matches(pattern, base_name(text_field(frame, "module"))))
      return true;
    FOR_EACH (entry, field(frame, "source"))
      if (matches(pattern, text_field(entry, "function")))
        return true;
  }
  return false;
}
