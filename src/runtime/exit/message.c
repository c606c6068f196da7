#include "runtime/exit/message.h"

#include "os/process.h"
#include "runtime/exit/state.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct line {
  char text[512];
  size_t size;
} line;

static void put_character(line *out, char character) {
  if (out->size < sizeof out->text - 1)
    out->text[out->size++] = character;
}

static void put_text(line *out, const char *text) {
  for (; *text; text++)
    put_character(out, (char)((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text));
}

static void put_number(line *out, uint64_t number) {
  uint64_t power = 1;
  while (number / power >= 10)
    power *= 10;
  for (; power; power /= 10)
    put_character(out, (char)('0' + number / power % 10));
}

static void put_formatted(line *out, const char *format, va_list arguments) {
  for (; *format; format++) {
    if (*format != '%') {
      put_character(out, *format);
    } else if (*++format == 's') {
      put_text(out, va_arg(arguments, const char *));
    } else if (*format == 'd') {
      int64_t number = va_arg(arguments, int);
      put_text(out, number < 0 ? "-" : "");
      put_number(out, (uint64_t)(number < 0 ? -number : number));
    } else {
      format++;
      put_number(out, va_arg(arguments, unsigned long));
    }
  }
}

void quietus__say(quietus__severity severity, const char *format, ...) {
  static uint64_t first_trace_us;
  quietus__state *state = quietus__process();
  if (severity == QUIETUS__TRACE && !state->is_tracing)
    return;
  line out = {.size = 0};
  put_text(&out, severity == QUIETUS__TRACE ? "quietus: [" : "quietus: ");
  if (severity == QUIETUS__TRACE) {
    first_trace_us = first_trace_us ? first_trace_us : quietus__now_us();
    put_number(&out, quietus__now_us() - first_trace_us);
    put_text(&out, " us] ");
  }
  va_list arguments;
  va_start(arguments, format);
  put_formatted(&out, format, arguments);
  va_end(arguments);
  out.text[out.size++] = '\n';
  /* First, in case a signal handler exits while the line waits for its reader. */
  quietus_fail(severity == QUIETUS__FAILURE ? EXIT_FAILURE : 0);
  atomic_store(&state->current.is_writing_message, true);
  quietus__write_error(out.text, out.size);
  atomic_store(&state->current.is_writing_message, false);
}
