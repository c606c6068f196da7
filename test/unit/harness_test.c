#include "unit.h"

#include "capture/phase.h"
#include "cycle/output.h"
#include "options/settings.h"
#include "options/suite.h"
#include "options/suppressions.h"
#include "report/words.h"
#include "support/quoting.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static void assert_text(char *actual, const char *expected) {
  assert_non_null(actual);
  assert_string_equal(actual, expected);
  free(actual);
}

/* Clopper-Pearson, rounded outwards. */
TEST(rates_come_with_exact_intervals) {
  assert_string_equal(rate_phrase((tally){0, 6000}).text, "0 of 6,000: under 0.05% at 95%");
  assert_string_equal(rate_phrase((tally){3, 6000}).text,
                      "3 of 6,000: 0.05% (0.01% to 0.15% at 95%)");
  assert_string_equal(rate_phrase((tally){5, 10}).text, "5 of 10: 50% (18% to 82% at 95%)");
}

TEST(a_fix_needs_enough_clean_cycles) {
  /* With all k failures on one side, the chance is about (n / (n + m))^k. */
  assert_in_range(clean_cycles_needed((tally){3, 6000}, (tally){0, 0}), 10280, 10290);
  assert_int_equal(clean_cycles_needed((tally){27, 6000}, (tally){0, 6000}), 0);
  assert_int_equal(clean_cycles_needed((tally){0, 6000}, (tally){0, 6000}), -1);
}

TEST(durations_have_units) {
  assert_int_equal(duration_ms("500ms"), 500);
  assert_int_equal(duration_ms("1.5S"), 1500);
  assert_int_equal(duration_ms("2m"), 120000);
  assert_int_equal(duration_ms("5"), 5000);
  static const char *const bad[] = {"", "s", "-1s", "0", "5x", "nan", "1e99h"};
  for (size_t i = 0; i < COUNT_OF(bad); i++)
    assert_int_equal(duration_ms(bad[i]), 0);
}

TEST(control_characters_are_spelt_out) {
  static const char text[] = "\033[2J\xff\xc3\xa9\r\n\xe2\x80\xae";
  assert_text(printable(text, sizeof text - 1, true), "\\x1b[2J\\xff\xc3\xa9\n\\xe2\\x80\\xae");
  assert_text(printable("a\nb", 3, false), "a\\x0ab");
}

TEST(words_are_quoted) {
  json_t *words = json_pack("[sssss]", "plain", "a b\\", "say \\\"it's\"", "", "*.o");
  assert_text(windows_command_line(words),
              "plain \"a b\\\\\" \"say \\\\\\\"it's\\\"\" \"\" \"*.o\"");
  assert_text(shell_command_line(words), "plain 'a b\\' 'say \\\"it'\\''s\"' '' '*.o'");
  json_decref(words);
}

static int64_t hash_in_pieces(const char *text, uint64_t *dice, const json_t *sought,
                              json_t *found) {
  output *stream = open_output(1, sought, found);
  for (size_t left = strlen(text), size; left; text += size, left -= size)
    add_output(stream, text, size = dice ? 1 + roll(dice, (unsigned)left) : left);
  json_t *summary = close_output(stream, NULL);
  int64_t hash = number_field(summary, "hash");
  json_decref(summary);
  return hash;
}

TEST(output_is_judged_alike_however_it_arrives) {
  uint64_t dice = 2;
  json_t *sought = json_pack("[{siss}]", "stream", 1, "text", "a\nb");
  for (int round = 0; round < 2000; round++) {
    char text[12] = {0};
    for (size_t i = roll(&dice, sizeof text); i-- > 0;)
      text[i] = "ab\r\n"[roll(&dice, 4)];
    char *plain = replace_all(text, "\r\n", "\n");
    json_t *found = json_pack("[b]", false);
    int64_t hash = hash_in_pieces(text, &dice, sought, found);
    assert_true(hash == hash_in_pieces(text, NULL, NULL, NULL));
    assert_true(strstr(plain, "\r\n") || hash == hash_in_pieces(plain, NULL, NULL, NULL));
    assert_int_equal(json_is_true(json_array_get(found, 0)), strstr(plain, "a\nb") != NULL);
    json_decref(found);
    free(plain);
  }
  assert_true(hash_in_pieces("a\rb", NULL, NULL, NULL) != hash_in_pieces("ab", NULL, NULL, NULL));
  json_decref(sought);
}

static void assert_suite_complaint(const char *text, const char *expected) {
  json_t *commands = json_array();
  char *complaint = parse_suite(text, "/base", NULL, commands);
  assert_non_null(complaint);
  assert_non_null(strstr(complaint, expected));
  free(complaint);
  json_decref(commands);
}

TEST(a_malformed_suite_says_where) {
  assert_suite_complaint("{\n\"commands\": [,]}", "line 2");
  assert_suite_complaint("{\"commands\": []}", "not empty");
  assert_suite_complaint("{\"format\": 2, \"commands\": [{}]}", "\"format\"");
  assert_suite_complaint("{\"commands\": [{\"command\": \"ls -l\"}]}",
                         "command 1: \"command\" needs a list");
  assert_suite_complaint("{\"commands\": [{\"Expect_Code\": 1}]}", "write \"expect-code\"");
  assert_suite_complaint("{\"commands\": [{\"cycles\": 0}]}", "\"cycles\" needs a whole number");
  assert_suite_complaint("{\"commands\": [{\"command\": [\"a\"]}, {\"command\": [\"a\"]}]}",
                         "also called");
}

TEST(suppressions_survive_any_editor) {
  json_t *rules = json_array();
  assert_null(parse_suppressions("# reviewed\r\n\r\n LOCK : my_* \r\n*:a::b", rules));
  assert_int_equal(json_array_size(rules), 2);
  assert_true(field_is(json_array_get(rules, 0), "kind", "lock"));
  assert_true(matches(text_field(json_array_get(rules, 0), "pattern"), "my_destructor"));
  char *complaint = parse_suppressions("\nlokc:x", rules);
  assert_non_null(strstr(complaint, "line 2"));
  free(complaint);
  json_decref(rules);
}

static progress after_samples(const char *wait, int samples, int states) {
  json_t *history = json_object();
  progress last = NOT_EXITING;
  for (int i = 0; i < samples; i++) {
    json_t *process = json_pack("{sis[{sssiss}]}", "pid", 1, "threads", "wait", wait, "state",
                                i % states, "phase", "handlers");
    last = judge_progress(history, process);
    json_decref(process);
  }
  json_decref(history);
  return last;
}

TEST(only_an_exit_that_gets_nowhere_is_stuck) {
  assert_int_equal(after_samples("forever", 2, 1), BLOCKED_IN_EXIT);
  assert_int_equal(after_samples("forever", 20, 20), EXITING);
  assert_int_equal(after_samples("none", 16, 2), SPINNING_IN_EXIT);
  assert_int_equal(after_samples("none", 20, 20), EXITING);
  assert_int_equal(after_samples("other", 20, 1), EXITING);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rates_come_with_exact_intervals),
      cmocka_unit_test(a_fix_needs_enough_clean_cycles),
      cmocka_unit_test(durations_have_units),
      cmocka_unit_test(control_characters_are_spelt_out),
      cmocka_unit_test(words_are_quoted),
      cmocka_unit_test(output_is_judged_alike_however_it_arrives),
      cmocka_unit_test(a_malformed_suite_says_where),
      cmocka_unit_test(suppressions_survive_any_editor),
      cmocka_unit_test(only_an_exit_that_gets_nowhere_is_stuck),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
