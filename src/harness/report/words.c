#include "report/words.h"

#include "group/group.h"
#include "report/results.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void add_line(buffer *out, const char *indent, const char *format, ...) {
  buffer line = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_format_list(&line, format, arguments);
  va_end(arguments);
  char *shown = printable(line.bytes, line.size, false);
  buffer_format(out, "%s%s\n", indent, shown);
  free(shown);
  buffer_free(&line);
}

PRINTF_LIKE(2, 3) static void extend(phrase *words, const char *format, ...) {
  size_t used = strlen(words->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
  va_end(arguments);
}

phrase count_phrase(int64_t count) {
  phrase words = count >= 1000 ? count_phrase(count / 1000) : (phrase){""};
  extend(&words, count >= 1000 ? ",%03" PRId64 : "%" PRId64, count % 1000);
  return words;
}

phrase time_phrase(double us) {
  phrase words = {""};
  double amount = us < 1e3 ? us : us < 1e6 ? us / 1e3 : us / 1e6;
  extend(&words, "%.*f %s", amount < 10, amount, us < 1e3 ? "us" : us < 1e6 ? "ms" : "s");
  return words;
}

/* Two significant digits, and never an exponent. */
static phrase percent_phrase(double rate, double (*rounding)(double)) {
  double percent = rate * 100, magnitude = percent > 1e-12 ? floor(log10(percent)) : 1;
  int decimals = percent > 99 && percent < 100 ? 2 : magnitude >= 1 ? 0 : 1 - (int)magnitude;
  double scale = pow(10, decimals);
  phrase words = {""};
  extend(&words, "%.*f", decimals, rounding(percent * scale) / scale);
  for (char *end = strchr(words.text, '\0'); strchr(words.text, '.') && strchr("0.", end[-1]);)
    *--end = '\0';
  extend(&words, "%%");
  return words;
}

phrase rate_phrase(tally seen) {
  phrase words = count_phrase(seen.failures);
  extend(&words, " of %s", count_phrase(seen.cycles).text);
  if (seen.cycles <= 0)
    return words;
  interval range = rate_interval(seen);
  if (!seen.failures)
    extend(&words, ": under %s at 95%%", percent_phrase(range.high, ceil).text);
  else
    extend(&words, ": %s (%s to %s at 95%%)",
           percent_phrase((double)seen.failures / (double)seen.cycles, round).text,
           percent_phrase(range.low, floor).text, percent_phrase(range.high, ceil).text);
  return words;
}

phrase verdicts_phrase(const json_t *result) {
  phrase words = {""};
  for (size_t i = 0; i < VERDICT_COUNT; i++) {
    int64_t count = number_field(field(result, "verdicts"), verdict_names[i]);
    if (count)
      extend(&words, "%s%s %s", *words.text ? ", " : "", count_phrase(count).text,
             verdict_names[i]);
  }
  return *words.text ? words : (phrase){"no cycle finished"};
}

static bool is_faster(const json_t *left, const json_t *right) {
  return json_integer_value(json_array_get(left, 0)) < json_integer_value(json_array_get(right, 0));
}

json_t *sorted_histogram(const json_t *result) {
  json_t *buckets = json_array(), *count;
  const char *bound;
  json_object_foreach (field(field(result, "time"), "histogram"), bound, count)
    json_array_append_new(buckets, json_pack("[II]", (json_int_t)strtoll(bound, NULL, 10),
                                             json_integer_value(count)));
  sort_array(buckets, is_faster);
  return buckets;
}

double time_quantile(const json_t *result, double share) {
  json_t *buckets = sorted_histogram(result);
  double passed = 0, found = 0;
  FOR_EACH (bucket, buckets) {
    if (passed < share * (double)number_field(result, "cycles"))
      found = json_number_value(json_array_get(bucket, 0)) * exp2(0.5 / BUCKETS_PER_DOUBLING);
    passed += json_number_value(json_array_get(bucket, 1));
  }
  json_decref(buckets);
  return found;
}

void write_summary(buffer *out, const json_t *result) {
  if (strcmp(outcome_of(result), "INCOMPLETE") == 0)
    add_line(out, "  ", "%s", why_incomplete(result));
  if (field(result, "audit"))
    return;
  tally seen = failures_of(result);
  bool is_control = size_of_field(result, "expected") != 1 || !is_expected(result, "ok");
  add_line(out, "  ", "%s%s", verdicts_phrase(result).text,
           !is_control            ? ""
           : has_findings(result) ? " (not as expected)"
                                  : " (as expected)");
  add_line(out, "  ", "failed %s", rate_phrase(seen).text);
  if (seen.cycles < number_field(result, "planned"))
    add_line(out, "  ", "stopped after %s of %s cycles", count_phrase(seen.cycles).text,
             count_phrase(number_field(result, "planned")).text);
  double wall_us = (double)number_field(field(result, "time"), "wall_us");
  if (seen.cycles && wall_us > 0)
    add_line(out, "  ", "%.*f cycles a second; a cycle takes about %s, and 99%% take under %s",
             (double)seen.cycles * 1e6 < wall_us * 10, (double)seen.cycles * 1e6 / wall_us,
             time_phrase(time_quantile(result, 0.5)).text,
             time_phrase(time_quantile(result, 0.99) * exp2(0.5 / BUCKETS_PER_DOUBLING)).text);
  if (field(result, "seed"))
    add_line(out, "  ", "amplified, with --seed %" PRId64, number_field(result, "seed"));
  const char *label;
  json_t *count;
  json_object_foreach (field(result, "counts"), label, count)
    add_line(out, "  ", "%s: %s", label, count_phrase(json_integer_value(count)).text);
  if (number_field(result, "spawn_retries"))
    add_line(out, "  ",
             "%s failures to spawn were retried, and are not counted against the program",
             count_phrase(number_field(result, "spawn_retries")).text);
}

static const json_t *earlier_twin(const json_t *before, const json_t *after, const json_t *result) {
  /* Two single commands are a pair whatever they are called: the fix may be another program. */
  bool only_pair = size_of_field(before, "commands") == 1 && size_of_field(after, "commands") == 1;
  FOR_EACH (earlier, field(before, "commands"))
    if (only_pair || (field_is(earlier, "name", text_field(result, "name")) &&
                      field_is(earlier, "platform", text_field(result, "platform")) &&
                      !field(earlier, "seed") == !field(result, "seed")))
      return earlier;
  return NULL;
}

static phrase conclusion(const json_t *earlier, const json_t *result) {
  tally before = failures_of(earlier), after = failures_of(result);
  phrase words = {""};
  int64_t more = clean_cycles_needed(before, after);
  if (!field(earlier, "seed") != !field(result, "seed"))
    extend(&words, "Only one run was amplified, so they cannot be compared.");
  else if (chance_of_luck(after, before) < 0.05)
    extend(&words, "It fails more often than before.");
  else if (!before.failures)
    extend(&words, "The earlier run never failed, so it cannot show a fix.");
  else if (after.failures)
    extend(&words, more ? "It still fails, and is not shown to fail less often."
                        : "It fails less often, but it still fails.");
  else if (!more)
    extend(&words, "The fix is shown: luck would do this %s of the time.",
           percent_phrase(fmax(chance_of_luck(before, after), 1e-6), ceil).text);
  else
    extend(&words, "The fix is not shown yet: that takes %s more clean cycles.",
           more < 0 ? "over a billion" : count_phrase(more).text);
  return words;
}

json_t *compare_results(const json_t *before, const json_t *after) {
  json_t *sentences = json_array();
  FOR_EACH (result, field(after, "commands")) {
    const json_t *earlier = earlier_twin(before, after, result);
    if (earlier)
      append_formatted(sentences, "%s: failed %s before and %s after. %s",
                       text_field(result, "name"), rate_phrase(failures_of(earlier)).text,
                       rate_phrase(failures_of(result)).text, conclusion(earlier, result).text);
  }
  return sentences;
}
