/* Linked with quietus::main, so that returning runs the hook and takes the recorded failure. */
#include <quietus/quietus.h>

#include <stdio.h>

static int greet(void *unused) { return fputs("hello", stdout) < 0 || unused; }

int main(void) {
  quietus_add_hook("greet", greet, NULL);
  quietus_fail(4);
  return 0;
}
