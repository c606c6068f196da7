#include "schedule/progress.h"

#include "report/words.h"

#include <uv.h>

static const double log_every_s = 15;
static int drawn_width;

void show_progress(const run_results *results, double elapsed_s) {
  static double last_logged_s;
  bool on_terminal = uv_guess_handle(2) == UV_TTY;
  if (!on_terminal && elapsed_s < last_logged_s + log_every_s)
    return;
  last_logged_s = elapsed_s;
  int64_t done = 0, planned = 0, failed = 0;
  FOR_EACH (const command_result, result, results->commands) {
    done += result->cycles;
    planned += result->planned;
    failed += result->unexpected;
  }
  double rate = (double)done / elapsed_s;
  char *line =
      format_text("%s of %s cycles, %s failed, %.0f a second, %s left", count_phrase(done).text,
                  count_phrase(planned).text, count_phrase(failed).text, rate,
                  done ? time_phrase((double)(planned - done) / rate * 1e6).text : "?");
  if (on_terminal)
    drawn_width = fprintf(stderr, "\r%-*s", drawn_width, line) - 1;
  else
    note("%s", line);
  free(line);
}

void clear_progress(void) {
  if (drawn_width)
    fprintf(stderr, "\r%*s\r", drawn_width, "");
  drawn_width = 0;
}
