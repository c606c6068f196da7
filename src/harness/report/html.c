/* One page with no script and no outside resource. */
#include "report/render.h"

#include "report/details.h"
#include "report/matrix.h"

#include <math.h>

#define CHART_WIDTH 480
#define CHART_HEIGHT 70
#define FEWEST_BARS 12

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>Quietus report</title>\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';style-src "
    "'unsafe-inline'\">\n<style>\n"
    ":root{color-scheme:light dark}body{font:15px/1.45 system-ui,sans-serif;margin:2em auto;"
    "max-width:84em;padding:0 1em}\n"
    "table{border-collapse:collapse}th,td{border:1px solid #8885;padding:.25em .6em;"
    "white-space:nowrap}td{text-align:right;font-variant-numeric:tabular-nums}"
    "tbody th{text-align:left;font-weight:400}\n"
    ".wide,pre{overflow-x:auto}pre{font-size:13px;margin:.5em 0}"
    "details{border-top:1px solid #8885;padding:.4em "
    "0}summary{cursor:pointer;overflow-wrap:anywhere}\n"
    ".FAIL{color:#d32f2f}.PASS{color:#2e8b57}small{opacity:.75}svg{max-width:100%}"
    "rect{fill:#4a7fb5}text{fill:currentColor;font-size:11px}\n</style>\n";

/* Green is clean, amber failed as it was meant to, and red did not; deeper is more often. */
static void open_cell(buffer *out, const matrix_cell *cell) {
  double share = (double)cell->failures / fmax(1, (double)cell->cycles);
  if (!cell->cycles)
    buffer_add_text(out, "<td>");
  else
    buffer_format(out, "<td style=\"background:hsl(%d 75%% 48%% / %.2f)\" title=\"%s\">",
                  cell->unexpected     ? 0
                  : cell->failures > 0 ? 40
                                       : 135,
                  0.22 + 0.55 * sqrt(share),
                  rate_phrase((tally){cell->failures, cell->cycles}).text);
}

static void write_row(buffer *out, const table_row *row) {
  buffer_add_text(out, "<tr>");
  for (size_t i = 0; i < length_of(row->texts); i++) {
    bool is_heading = !row->cells || !i;
    if (is_heading)
      buffer_add_text(out, "<th>");
    else
      open_cell(out, &row->cells[i - 1]);
    add_escaped(out, row->texts[i]);
    buffer_add_text(out, is_heading ? "</th>" : "</td>");
  }
  buffer_add_text(out, row->cells ? "</tr>\n" : "</tr></thead><tbody>\n");
}

static void write_heat_map(buffer *out, const run_results *results) {
  table_row *rows = make_matrix(results);
  if (!rows)
    return;
  char *legend = matrix_legend(results);
  buffer_add_text(out, "<h2>Matrix</h2><div class=\"wide\"><table><thead>");
  FOR_EACH (const table_row, row, rows)
    write_row(out, row);
  buffer_add_text(out, "</tbody></table></div><p><small>");
  add_escaped(out, legend);
  buffer_add_text(
      out, " Green is clean, amber failed as expected, red is not as expected.</small></p>\n");
  free(legend);
  free_table(rows);
}

static double positive(int64_t number) { return fmax(1, (double)number); }

/* Both axes are logarithmic, so that one hang shows beside thousands of quick cycles. */
static void write_histogram(buffer *out, const time_bucket *buckets) {
  if (!buckets)
    return;
  double fastest = positive(buckets->from_us),
         slowest = positive(buckets[length_of(buckets) - 1].from_us);
  double bars = fmax(FEWEST_BARS, round(log2(slowest / fastest) * BUCKETS_PER_DOUBLING) + 1);
  double tallest = 1;
  FOR_EACH (const time_bucket, bucket, buckets)
    tallest = fmax(tallest, positive(bucket->count));
  buffer_format(out,
                "<svg role=\"img\" aria-label=\"Cycle times\" width=\"%d\" viewBox=\"0 0 %d %d\">",
                CHART_WIDTH, CHART_WIDTH, CHART_HEIGHT + 16);
  FOR_EACH (const time_bucket, bucket, buckets) {
    double from_us = positive(bucket->from_us), count = positive(bucket->count);
    double height = CHART_HEIGHT * log1p(count) / log1p(tallest);
    buffer_format(out,
                  "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%.0f from "
                  "%s</title></rect>",
                  round(log2(from_us / fastest) * BUCKETS_PER_DOUBLING) * CHART_WIDTH / bars,
                  CHART_HEIGHT - height, CHART_WIDTH / bars * 0.85, height, count,
                  time_phrase(from_us).text);
  }
  buffer_format(
      out,
      "<text y=\"%d\">%s</text><text x=\"50%%\" y=\"%d\" text-anchor=\"middle\">cycle time, "
      "log scales</text><text x=\"100%%\" y=\"%d\" text-anchor=\"end\">%s</text></svg>\n",
      CHART_HEIGHT + 13, time_phrase(fastest).text, CHART_HEIGHT + 13, CHART_HEIGHT + 13,
      time_phrase(fastest * exp2(bars / BUCKETS_PER_DOUBLING)).text);
}

static void write_block(buffer *out, buffer *text) {
  buffer_add_text(out, text->size ? "<pre>" : "");
  add_escaped(out, text->size ? text->bytes : "");
  buffer_add_text(out, text->size ? "</pre>\n" : "");
  buffer_free(text);
}

static void write_command(buffer *out, const command_result *result, bool is_alone) {
  const char *mark = outcome_word(result);
  char *headline = headline_of(result);
  buffer_format(out, "<details%s><summary><b class=\"%s\">%s</b> ",
                outcome_of(result) != OUTCOME_PASS || is_alone ? " open" : "", mark, mark);
  add_escaped(out, headline);
  free(headline);
  buffer_format(out, " <small>%s</small></summary>\n",
                result->audit ? "audit" : rate_phrase(failures_of(result)).text);
  buffer text = {0};
  write_summary(&text, result);
  write_block(out, &text);
  write_histogram(out, result->time.histogram);
  write_details(&text, result, true);
  write_block(out, &text);
  buffer_add_text(out, "</details>\n");
}

void render_html(buffer *out, const report *content) {
  bool failed = status_of(content->results) != STATUS_CLEAN;
  buffer_format(out, "%s<h1>Quietus: <span class=\"%s\">%s</span></h1>\n%s", head,
                failed ? "FAIL" : "PASS", status_words(content->results),
                content->results->is_complete ? "" : "<p>The run was interrupted.</p>\n");
  FOR_EACH_TEXT (sentence, content->comparisons) {
    buffer_add_text(out, "<p>");
    add_escaped(out, sentence);
    buffer_add_text(out, "</p>\n");
  }
  write_heat_map(out, content->results);
  buffer_add_text(out, "<h2>Commands</h2>\n");
  for (int failing = 1; failing >= 0; failing--)
    FOR_EACH (const command_result, result, content->results->commands)
      if ((outcome_of(result) != OUTCOME_PASS) == failing)
        write_command(out, result, length_of(content->results->commands) == 1);
  buffer_add_text(out, "</html>\n");
}
