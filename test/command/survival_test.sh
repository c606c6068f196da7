#!/usr/bin/env bash
# The command survives its surroundings.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; sh expands the quoted scripts
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
linux=$builds/linux/bin/teardown windows=$builds/windows/bin/unruly.exe

test_an_audit_of_mold_ends() {
  echo 'int a;' | cc -xc -c - -o a.o
  for _ in 1 2 3; do
    quietus audit -- mold -r a.o -o b.o >out 2>&1
    shows '^(PASS|FAIL) mold' && hides runner
  done
}

test_a_runner_that_dies_costs_no_verdict() {
  gives 1 quietus stress -n 9 -j 1 -- sh -c 'test {cycle} != 3 || kill -KILL $PPID; test {cycle} != 1'
  shows '1 ok, 1 wrong_code' && shows 'runner was killed'
  gives 2 quietus stress -n 9 -j 1 -- sh -c 'test {cycle} != 3 || kill -SEGV $PPID'
  shows '^INCOMPLETE' && shows 'a fault in quietus'
}

test_a_half_made_prefix_is_made_again() {
  QUIETUS_CACHE=$PWD gives 0 quietus stress -n 1 -- "$windows"
  rm -r wine/*/{quietus-ready,drive_c/windows/system32}
  QUIETUS_CACHE=$PWD gives 0 quietus stress -n 1 -- "$windows"
}

test_wine_says_why_it_cannot_start() {
  mkdir bin && printf '#!/bin/sh\necho "wine: no such luck" >&2; exit 1\n' | tee bin/wine64 >bin/wineserver && chmod +x bin/*
  QUIETUS_CACHE=$PWD QUIETUS_WINE=bin/wine64 gives 2 quietus stress -- "$windows" && shows 'no such luck'
}

test_a_long_working_directory_is_named() {
  local long
  long=$(printf 'directory/%.0s' {1..45})
  mkdir -p "$long" && cd "$long" || return
  gives 2 quietus stress -n 1 -- "$windows" && shows "working directory's path has [0-9]+ characters" && hides prefix
  gives 0 quietus stress -n 1 -C / -- "$windows"
}

test_files_that_cannot_be_written_cost_no_verdict() {
  (
    ulimit -f 4
    gives 1 quietus stress -n 3 -- sh -c 'seq 2000 >&2; exit 1' && shows '3 x wrong_code' && shows 'could not be saved'
  ) || exit
  equal "$(ls quietus-failures)" ''
  mkdir kept
  gives 1 quietus stress -n 2 -j 1 --json kept/results.json -- \
    sh -c 'mkdir -p "kept/results.json.$(ps -o ppid= $PPID | tr -d " ").tmp"; sleep 1.3; exit 1'
  shows 'the run goes on' && shows '2 x wrong_code'
  gives 2 quietus stress -n 1 --json /dev/full -- true && shows '1 ok'
}

test_two_thousand_leaked_children_are_judged_and_killed() {
  cp "$linux" .
  verdict leaked_process -n 1 -- "$PWD/teardown" leak-many
  is_gone teardown || fail "a process is left"
  gives 1 strace -f --seccomp-bpf -qq -o listings -e trace=openat -e signal=none -P /proc "$QUIETUS" stress -n 1 --bare -- ./teardown leak-many
  (($(grep -c O_DIRECTORY listings) < 50)) || fail "it listed the processes $(grep -c O_DIRECTORY listings) times"
}

test_a_killed_quietus_leaves_its_directory_only_until_the_next() {
  mkdir temporary temporary/quietus-theirs
  export TMPDIR=$PWD/temporary
  "$QUIETUS" stress -n 1 -- sh -c 'touch ready; exec sleep 1000' >/dev/null &
  eventually test -e ready
  gives 0 quietus stress -n 1 -- true && equal "$(find temporary -maxdepth 1 -name 'quietus-*' | wc -l)" 2
  kill -KILL $! && wait $! 2>/dev/null
  gives 0 quietus stress -n 1 -- true && equal "$(ls temporary)" quietus-theirs
}

test_a_killed_run_takes_its_command_with_it() {
  for program in "$builds/linux/bin/unruly" "$windows"; do
    cp "$program" .
    "$QUIETUS" run -- "$PWD/${program##*/}" leave-child-and-hang &
    eventually is_running unruly
    kill -KILL $! && wait $! 2>/dev/null
    eventually is_gone unruly
  done
}

# Under Yama's default, only an ancestor may attach to a process, so no helper could take the dump.
test_a_dump_needs_no_second_tracer() {
  mkdir bin && printf '#!/bin/sh\nexit 1\n' >bin/gcore && chmod +x bin/gcore
  PATH=$PWD/bin:$PATH gives 1 quietus stress -n 1 --dump --failures crashed -- "$builds/linux/bin/unruly" fault
  gives 0 gdb -batch -nx -ex bt -ex 'info threads' -ex 'print own_arguments[1]' "$builds/linux/bin/unruly" crashed/*/memory.dmp
  shows '^#0 .*fault_in_worker' && shows '^  2 ' && shows '"fault"'
  PATH=$PWD/bin:$PATH gives 137 quietus run --dump --failures stuck -- "$linux" lone-semaphore
  gives 0 gdb -batch -nx -ex bt "$linux" stuck/*/memory.dmp && shows wait_for_post
}

run_tests
