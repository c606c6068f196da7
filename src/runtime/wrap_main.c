/* With the linker's --wrap=main, a return from main leaves through quietus_exit. */
#include <quietus/exit.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_main(int count, char **arguments, char **environment);
int __wrap_main(int count, char **arguments, char **environment);

int __wrap_main(int count, char **arguments, char **environment) {
  quietus_exit(__real_main(count, arguments, environment));
}
// NOLINTEND(bugprone-reserved-identifier)
