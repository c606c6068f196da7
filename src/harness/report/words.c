#include "report/words.h"

#include "support/text.h"

#include <inttypes.h>
#include <math.h>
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

void add_escaped(buffer *out, const char *text) {
  char *safe = printable(text, strlen(text), true);
  for (const char *at = safe; *at; at++)
    if (strchr("<>&\"'", *at))
      buffer_format(out, "&#%d;", *at);
    else
      buffer_add(out, at, 1);
  free(safe);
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

phrase verdicts_phrase(const command_result *result) {
  phrase words = {""};
  for (size_t i = 0; i < VERDICT_COUNT; i++)
    if (result->verdicts[i])
      extend(&words, "%s%s %s", *words.text ? ", " : "", count_phrase(result->verdicts[i]).text,
             NAME_OF(verdict_kind, i));
  return *words.text ? words : (phrase){"no cycle finished"};
}

tally failures_of(const command_result *result) {
  return (tally){result->cycles - result->verdicts[VERDICT_OK], result->cycles};
}

const char *outcome_word(const command_result *result) {
  static const char *const words[] = {[OUTCOME_PASS] = "PASS",
                                      [OUTCOME_FAIL] = "FAIL",
                                      [OUTCOME_NOT_RUN] = "NOT RUN",
                                      [OUTCOME_INCOMPLETE] = "INCOMPLETE"};
  return words[outcome_of(result)];
}

const char *status_words(const run_results *results) {
  static const char *const words[] = {[STATUS_CLEAN] = "nothing found",
                                      [STATUS_FINDINGS] = "failures found",
                                      [STATUS_COULD_NOT_RUN] = "incomplete"};
  return words[status_of(results)];
}

char *headline_of(const command_result *result) {
  if (!result->not_watched)
    return copy_text(result->name);
  char *names = join_texts(result->not_watched, ", ");
  replace_text(&names, format_text("%s (not watched: %s)", result->name, names));
  return names;
}

/* The cycle time that this share of cycles beat, to within the histogram's fifth. */
static double time_quantile(const command_result *result, double share) {
  double passed = 0, found = 0;
  FOR_EACH (const time_bucket, bucket, result->time.histogram) {
    if (passed < share * (double)result->cycles)
      found = (double)bucket->from_us * exp2(0.5 / BUCKETS_PER_DOUBLING);
    passed += (double)bucket->count;
  }
  return found;
}

void write_summary(buffer *out, const command_result *result) {
  if (outcome_of(result) == OUTCOME_INCOMPLETE)
    add_line(out, "  ", "%s", why_incomplete(result));
  if (result->audit)
    return;
  tally seen = failures_of(result);
  bool is_control = length_of(result->expected) != 1 || !is_expected(result, VERDICT_OK);
  add_line(out, "  ", "%s%s", verdicts_phrase(result).text,
           !is_control          ? ""
           : result->unexpected ? " (not as expected)"
                                : " (as expected)");
  add_line(out, "  ", "failed %s", rate_phrase(seen).text);
  if (seen.cycles < result->planned)
    add_line(out, "  ", "stopped after %s of %s cycles", count_phrase(seen.cycles).text,
             count_phrase(result->planned).text);
  double wall_us = (double)result->time.wall_us;
  if (seen.cycles && wall_us > 0)
    add_line(out, "  ", "%.*f cycles a second; a cycle takes about %s, and 99%% take under %s",
             (double)seen.cycles * 1e6 < wall_us * 10, (double)seen.cycles * 1e6 / wall_us,
             time_phrase(time_quantile(result, 0.5)).text,
             time_phrase(time_quantile(result, 0.99) * exp2(0.5 / BUCKETS_PER_DOUBLING)).text);
  if (result->seed.is_set)
    add_line(out, "  ", "amplified, with --seed %" PRId64, result->seed.value);
  if (result->audit_findings && !seen.failures)
    add_line(out, "  ",
             "its audit had %s finding%s, which no cycle showed; `quietus audit` has the details",
             count_phrase(result->audit_findings).text, result->audit_findings == 1 ? "" : "s");
  FOR_EACH (const counter, counted, result->counts)
    add_line(out, "  ", "%s: %s", counted->label, count_phrase(counted->count).text);
  if (result->spawn_retries)
    add_line(out, "  ",
             "%s failures to spawn were retried, and are not counted against the program",
             count_phrase(result->spawn_retries).text);
}

static const command_result *earlier_twin(const run_results *before, const run_results *after,
                                          const command_result *result) {
  /* Two single commands are a pair whatever they are called: the fix may be another program. */
  bool only_pair = length_of(before->commands) == 1 && length_of(after->commands) == 1;
  FOR_EACH (const command_result, earlier, before->commands)
    if (only_pair ||
        (strcmp(earlier->name, result->name) == 0 && earlier->platform == result->platform &&
         earlier->seed.is_set == result->seed.is_set))
      return earlier;
  return NULL;
}

static phrase conclusion(const command_result *earlier, const command_result *result) {
  tally before = failures_of(earlier), after = failures_of(result);
  phrase words = {""};
  int64_t more = clean_cycles_needed(before, after);
  if (earlier->seed.is_set != result->seed.is_set)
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

char **compare_results(const run_results *before, const run_results *after) {
  char **sentences = NULL;
  FOR_EACH (const command_result, result, after->commands) {
    const command_result *earlier = earlier_twin(before, after, result);
    if (earlier)
      append_formatted(&sentences, "%s: failed %s before and %s after. %s", result->name,
                       rate_phrase(failures_of(earlier)).text,
                       rate_phrase(failures_of(result)).text, conclusion(earlier, result).text);
  }
  return sentences;
}
