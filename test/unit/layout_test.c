/* The layout that is declared for outside readers is the library's real one. */
#include "unit.h"

#include "os/module.h"
#include "runtime/layout.h"
#include "runtime/threads/registry.h"

#define SAME_PLACE(declared, declared_member, real, real_member)                                   \
  assert_int_equal(offsetof(declared, declared_member), offsetof(real, real_member));              \
  assert_int_equal(sizeof((declared *)0)->declared_member, sizeof((real *)0)->real_member)

TEST(the_declared_layout_is_the_real_one) {
  assert_int_equal(QUIETUS_LAYOUT_MARK, QUIETUS__STATE_MARK);
  assert_int_equal(QUIETUS_LAYOUT_MOST_THREADS, QUIETUS_MAX_THREADS);
  assert_int_equal(QUIETUS_LAYOUT_THREAD_SIZE, sizeof(quietus__thread));
  assert_int_equal(offsetof(quietus_layout_anchor, state), offsetof(quietus__module_anchor, state));
  assert_int_equal(offsetof(quietus_layout_state, threads), offsetof(quietus__registry, slots));
  SAME_PLACE(quietus_layout_anchor, mark, quietus__module_anchor, mark);
  SAME_PLACE(quietus_layout_state, thread_count, quietus__registry, slot_count);
  SAME_PLACE(quietus_layout_state, exiting_thread, quietus__registry, stop.exiting);
  SAME_PLACE(quietus_layout_thread, regions, quietus__thread, regions);
  SAME_PLACE(quietus_layout_thread, id, quietus__thread, id);
  SAME_PLACE(quietus_layout_thread, name, quietus__thread, name);
  SAME_PLACE(quietus_layout_thread, task, quietus__thread, task);
  SAME_PLACE(quietus_layout_thread, region, quietus__thread, region);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_declared_layout_is_the_real_one)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
