#!/usr/bin/env bash
# A diagnosis is true or absent.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; sh expands the quoted scripts
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"
linux=$builds/linux/bin/teardown windows=$builds/windows/bin/teardown.exe

test_the_phase_is_observed() {
  for options in --timeout=60s '--bare --timeout=2s'; do
    # shellcheck disable=SC2086 # they are several words
    QUIETUS_SYMBOLIZER=true verdict exit_hang -n 1 $options -- "$windows" stick-in-detach nothing
    shows 'stuck in DLL detach of teardown-library.dll'
    equal "$(jq -r '.commands[0].groups[0].processes[0].threads[0].phase' results.json)" detach
  done
  verdict hang -n 1 --timeout 2s -- "$windows" stick-in-unload && shows 'stuck while running: DllMain'
  hides RtlExitUserProcess
  QUIETUS_SYMBOLIZER=true verdict hang -n 1 --bare --timeout 2s -- "$windows" stick-in-unload
}

test_a_death_during_a_crash_report_spoils_no_later_cycle() {
  gives 1 quietus stress -n 3 -j 1 --timeout 10s -- "$windows" die-in-report '{cycle}'
  shows '[23] x crash.*fault_in_worker' && hides hang
}

test_run_shows_each_stuck_process_with_its_own_id() {
  gives 0 quietus run -- sh -c 'for i in 1 2; do "$0" lone-semaphore & echo $! >>pids; wait; done' "$linux"
  equal "$(grep -oP 'teardown \K[0-9]+' out)" "$(cat pids)"
  hides '2 x exit_hang'
}

test_run_reports_a_crash_in_an_exit_handler() {
  gives 5 quietus run -- "$windows" crash-at-exit
  shows 'access violation\) at fault_in_handler.*, in exit handlers'
  gives 139 quietus run --failures linux --json results.json -- "$linux" crash-at-exit && shows 'x crash: signal 11'
  equal "$(jq .commands[0].verdicts.crash results.json)" 1
  gives 1 quietus replay linux/* && shows 'at fault_in_handler.*, in exit handlers'
}

# The function that crashes is static, and follows an exported one after so many bytes.
make_windows_crash() {
  printf '%s\n' "__declspec(dllexport) int known(void) { __asm__(\".fill $1, 1, 0x90\"); return 0; }" \
    'static int hidden(volatile int *x) { return *x; }' 'int (*volatile call)(volatile int *) = hidden;' \
    'int main(void) { return call(0); }' >crash.c
  clang-22 --target=x86_64-w64-mingw32 -fuse-ld=lld -rtlib=compiler-rt -unwindlib=none \
    --sysroot="$QUIETUS_CACHE/clang-ucrt" crash.c -s -o crash.exe "${@:2}"
}

test_a_guessed_name_is_marked_or_left_out() {
  make_windows_crash 1 -g -gcodeview -Wl,--pdb=crash.pdb
  gives 1 quietus stress -n 1 -- ./crash.exe && shows 'at hidden \(crash.c:2\)'
  make_windows_crash 1 -Wl,--pdb=crash.pdb
  gives 1 quietus stress -n 1 -- ./crash.exe && shows 'at crash.exe\+0x' && shows '^ +main  \[crash.exe'
  make_windows_crash 1
  gives 1 quietus stress -n 1 -- ./crash.exe && shows 'crash.exe\+0x[0-9a-f]+  \(approximately known\)'
  make_windows_crash 9000
  gives 1 quietus stress -n 1 -- ./crash.exe && hides known
}

test_a_chained_unwind_entry_leads_to_its_function() {
  printf '%s\n' '.globl main' .seh_proc\ main main: 'sub $40, %rsp' '.seh_stackalloc 40' .seh_endprologue 'call whole' \
    ud2 .seh_endproc '.globl whole' 'whole: sub $40, %rsp' 'jmp part' 'whole_end: .fill 2000, 1, 0xcc' \
    'part: mov 0, %eax' 'part_end: ret' '.section .xdata,"dr"' .p2align\ 2 'first: .byte 1, 4, 1, 0, 4, 0x42, 0, 0' \
    'second: .byte 0x21, 0, 0, 0' '.rva whole, whole_end, first' '.section .pdata,"dr"' '.rva whole, whole_end, first' \
    '.rva part, part_end, second' '.section .drectve' '.ascii " -export:whole"' >chained.s
  gives 0 clang-22 --target=x86_64-w64-mingw32 -fuse-ld=lld -rtlib=compiler-rt -unwindlib=none \
    --sysroot="$QUIETUS_CACHE/clang-ucrt" chained.s -s -o chained.exe
  gives 1 quietus stress -n 1 -- ./chained.exe && shows 'at whole in chained.exe' && shows BaseThreadInitThunk
}

run_tests
