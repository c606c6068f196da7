#!/usr/bin/env bash
# Early release, and the size of the exit path.
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
released=$builds/linux/bin/released all_gone='5 hello closed unlocked unlocked unlocked runs deleted'

test_the_helper_holds_nothing_but_memory() {
  for _ in $(seq "${CYCLES:-20}"); do equal "$("$released" idle)" "$all_gone helped"; done
  equal "$("$released" careless)" '5 hello OPEN LOCKED unlocked LOCKED BUSY deleted helped'
}

test_there_is_no_helper_where_one_could_do_harm_or_no_good() {
  for setting in off running robust small; do
    equal "$setting $("$released" $setting)" "$setting $all_gone alone"
  done
}

# build_big OPTION...: a program that leaves with early release, unless told otherwise.
build_big() {
  cat >big.c <<-'END'
	#include <quietus/quietus.h>
	#include <pthread.h>
	#include <string.h>
	char heap[64 << 20];
	static void *work(void *unused) { return unused; }
	int main(void) {
	  pthread_t thread;
	  pthread_create(&thread, NULL, work, NULL);
	  pthread_join(thread, NULL);
	  memset(heap, 1, sizeof heap);
	  quietus_set_early_release(true);
	  quietus_exit(0);
	}
	END
  gives 0 gcc -I"$root/include" big.c "$builds/linux/src/runtime/libquietus.a" -o big "$@"
}

test_the_harness_does_not_call_the_helper_a_leak() {
  build_big
  gives 0 quietus stress -n 40 -e QUIETUS_TRACE=1 --stderr-has '] early release' -- ./big
  gives 0 quietus stress -n 4 --amplify -- ./big
  gives 0 quietus audit -- ./big
  gives 0 quietus run -- ./big
  build_big -static && QUIETUS_TRACE=1 gives 0 ./big && shows '] early release'
}

# code_added COMPILER SIZE_TOOL LIBRARY: the bytes of code that quietus_exit adds to a program.
code_added() {
  printf '#include <quietus/quietus.h>\n#include <stdlib.h>\nint main(void) { LEAVE(0); }\n' >small.c
  for leave in _Exit quietus_exit; do
    "$1" -O2 -I"$root/include" -DLEAVE=$leave small.c "$3" -o $leave.exe && "$2" -A $leave.exe
  done | awk '$1 == ".text" { added = $2 - added } END { print added }'
}

test_the_exit_path_is_small() {
  local linux windows
  linux=$(code_added gcc size "$builds/linux/src/runtime/libquietus.a")
  windows=$(code_added x86_64-w64-mingw32-{gcc-posix,size} "$builds/windows/src/runtime/libquietus.a")
  echo "# the exit path adds $linux bytes of code on Linux and $windows on Windows"
  ((linux > 4000 && linux < 22528 && windows > 4000 && windows < 22528)) || fail "that is not under 22 KB"
}

test_the_exit_path_allocates_nothing() {
  cat >counting.c <<-'END'
	#include <quietus/quietus.h>
	#include <stdio.h>
	#include <unistd.h>
	void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
	static volatile int is_leaving;
	static void check(void) { if (is_leaving) _exit(9); }
	void *malloc(size_t size) { check(); return __libc_malloc(size); }
	void *calloc(size_t count, size_t size) { check(); return __libc_calloc(count, size); }
	void *realloc(void *old, size_t size) { check(); return __libc_realloc(old, size); }
	int main(int count, char **arguments) {
	  quietus_pool *pool;
	  quietus_pool_create(&pool, NULL);
	  fputs("hello", stdout);
	  is_leaving = 1;
	  if (count > 1)
	    fopen(arguments[0], "r");
	  quietus_exit(0);
	}
	END
  gives 0 gcc -I"$root/include" counting.c "$builds/linux/src/runtime/libquietus.a" -o counting
  gives 0 ./counting && shows hello
  gives 9 ./counting control
}

test_a_safe_point_is_a_load_and_a_branch() {
  printf '#include <quietus/quietus.h>\nvoid f(void) { quietus_safe_point(); }\n' >point.c
  gives 0 gcc -O2 -fno-pie -fcf-protection=none -I"$root/include" -c point.c
  equal "$(objdump -d --no-show-raw-insn point.o | awk '/^ +[0-9a-f]+:/ { printf "%s ", $2; if ($2 == "ret") exit }')" \
    'mov test jne ret '
}

run_tests
