/* One page with no script and no outside resource. */
#include "report/render.h"

#include "group/group.h"
#include "report/matrix.h"
#include "report/results.h"
#include "report/words.h"

#include <math.h>
#include <stdlib.h>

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
static void open_cell(buffer *out, const json_t *cell) {
  double failures = (double)number_field(cell, "failures");
  double share = failures / fmax(1, (double)number_field(cell, "cycles"));
  if (!number_field(cell, "cycles"))
    buffer_add_text(out, "<td>");
  else
    buffer_format(
        out, "<td style=\"background:hsl(%d 75%% 48%% / %.2f)\" title=\"%s\">",
        number_field(cell, "unexpected") ? 0
        : failures > 0                   ? 40
                                         : 135,
        0.22 + 0.55 * sqrt(share),
        rate_phrase((tally){number_field(cell, "failures"), number_field(cell, "cycles")}).text);
}

static void write_heat_map(buffer *out, const json_t *results) {
  json_t *matrix = make_matrix(results), *lines = matrix_as_text(matrix);
  json_t *rows = field(matrix, "rows"), *columns = field(matrix, "columns");
  void *row = json_object_iter(rows);
  buffer_add_text(out, row ? "<h2>Matrix</h2><div class=\"wide\"><table><thead>" : "");
  FOR_EACH (line, row ? lines : NULL) {
    void *column = json_object_iter(columns);
    buffer_add_text(out, "<tr>");
    FOR_EACH (text, line) {
      bool is_heading = !line_at.index || !text_at.index;
      if (is_heading) {
        buffer_add_text(out, "<th>");
      } else {
        open_cell(out, field(json_object_iter_value(row), json_object_iter_key(column)));
        column = json_object_iter_next(columns, column);
      }
      add_escaped(out, as_text(text));
      buffer_add_text(out, is_heading ? "</th>" : "</td>");
    }
    buffer_add_text(out, line_at.index ? "</tr>\n" : "</tr></thead><tbody>\n");
    row = line_at.index ? json_object_iter_next(rows, row) : row;
  }
  if (json_object_size(rows)) {
    char *legend = matrix_legend(results);
    buffer_add_text(out, "</tbody></table></div><p><small>");
    add_escaped(out, legend);
    buffer_add_text(
        out, " Green is clean, amber failed as expected, red is not as expected.</small></p>\n");
    free(legend);
  }
  json_decref(lines);
  json_decref(matrix);
}

static double part(const json_t *bucket, size_t index) {
  return fmax(1, json_number_value(json_array_get(bucket, index)));
}

/* Both axes are logarithmic, so that one hang shows beside thousands of quick cycles. */
static void write_histogram(buffer *out, const json_t *result) {
  json_t *buckets = sorted_histogram(result);
  double fastest = part(json_array_get(buckets, 0), 0), tallest = 1;
  double slowest = part(json_array_get(buckets, json_array_size(buckets) - 1), 0);
  double bars = fmax(FEWEST_BARS, round(log2(slowest / fastest) * BUCKETS_PER_DOUBLING) + 1);
  FOR_EACH (bucket, buckets)
    tallest = fmax(tallest, part(bucket, 1));
  if (json_array_size(buckets)) {
    buffer_format(
        out, "<svg role=\"img\" aria-label=\"Cycle times\" width=\"%d\" viewBox=\"0 0 %d %d\">",
        CHART_WIDTH, CHART_WIDTH, CHART_HEIGHT + 16);
    FOR_EACH (bucket, buckets) {
      double height = CHART_HEIGHT * log1p(part(bucket, 1)) / log1p(tallest);
      buffer_format(out,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%.0f from "
                    "%s</title></rect>",
                    round(log2(part(bucket, 0) / fastest) * BUCKETS_PER_DOUBLING) * CHART_WIDTH /
                        bars,
                    CHART_HEIGHT - height, CHART_WIDTH / bars * 0.85, height, part(bucket, 1),
                    time_phrase(part(bucket, 0)).text);
    }
    buffer_format(
        out,
        "<text y=\"%d\">%s</text><text x=\"50%%\" y=\"%d\" text-anchor=\"middle\">cycle time, "
        "log scales</text><text x=\"100%%\" y=\"%d\" text-anchor=\"end\">%s</text></svg>\n",
        CHART_HEIGHT + 13, time_phrase(fastest).text, CHART_HEIGHT + 13, CHART_HEIGHT + 13,
        time_phrase(fastest * exp2(bars / BUCKETS_PER_DOUBLING)).text);
  }
  json_decref(buckets);
}

static void write_block(buffer *out, buffer *text) {
  buffer_add_text(out, text->size ? "<pre>" : "");
  add_escaped(out, text->size ? text->bytes : "");
  buffer_add_text(out, text->size ? "</pre>\n" : "");
  buffer_free(text);
}

static void write_command(buffer *out, const json_t *result, bool is_alone) {
  const char *mark = outcome_of(result);
  buffer_format(out, "<details%s><summary><b class=\"%s\">%s</b> ",
                has_findings(result) || is_alone ? " open" : "", mark, mark);
  add_escaped(out, text_field(result, "name"));
  buffer_format(out, " <small>%s</small></summary>\n",
                field(result, "audit") ? "audit" : rate_phrase(failures_of(result)).text);
  buffer text = {0};
  write_summary(&text, result);
  write_block(out, &text);
  write_histogram(out, result);
  write_details(&text, result, true);
  write_block(out, &text);
  buffer_add_text(out, "</details>\n");
}

void render_html(buffer *out, const report *content) {
  bool failed = status_of(content->results) != STATUS_CLEAN;
  buffer_format(out, "%s<h1>Quietus: <span class=\"%s\">%s</span></h1>\n%s", head,
                failed ? "FAIL" : "pass", failed ? "failures found" : "nothing found",
                flag_field(content->results, "complete") ? ""
                                                         : "<p>The run was interrupted.</p>\n");
  FOR_EACH (sentence, content->comparisons) {
    buffer_add_text(out, "<p>");
    add_escaped(out, as_text(sentence));
    buffer_add_text(out, "</p>\n");
  }
  write_heat_map(out, content->results);
  buffer_add_text(out, "<h2>Commands</h2>\n");
  for (int failing = 1; failing >= 0; failing--)
    FOR_EACH (result, field(content->results, "commands"))
      if (has_findings(result) == failing)
        write_command(out, result, size_of_field(content->results, "commands") == 1);
  buffer_add_text(out, "</html>\n");
}
