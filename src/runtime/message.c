#include "runtime/message.h"

#include "os/clock.h"
#include "os/process.h"
#include "runtime/state.h"

#include <stdarg.h>

typedef struct line {
  char text[320];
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

static void finish(line *out, const char *format, va_list arguments) {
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
  out->text[out->size++] = '\n';
  quietus__write_error(out->text, out->size);
}

void quietus__say(const char *format, ...) {
  line out = {.size = 0};
  put_text(&out, "quietus: ");
  va_list arguments;
  va_start(arguments, format);
  finish(&out, format, arguments);
  va_end(arguments);
}

void quietus__trace(const char *format, ...) {
  static _Atomic(uint64_t) first;
  if (!quietus__process()->tracing)
    return;
  uint64_t now = quietus__now_us(), start = 0;
  if (atomic_compare_exchange_strong(&first, &start, now) || start > now)
    start = now;
  line out = {.size = 0};
  put_text(&out, "quietus: [");
  put_number(&out, now - start);
  put_text(&out, " us] ");
  va_list arguments;
  va_start(arguments, format);
  finish(&out, format, arguments);
  va_end(arguments);
}
