#!/usr/bin/env bash
# shellcheck disable=SC2317 # run_tests calls the functions
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"

test_an_unknown_strategy_lists_the_valid_ones() {
  gives 1 cmake -S "$root" -B build -DQUIETUS_STRATEGY=quick
  tr -d '\n' <out >joined && shows 'terminate, +exit_process, +_exit, +join' joined
}

test_the_library_alone_installs_and_takes_its_strategy() {
  CXX=false gives 0 cmake -G Ninja -S "$root" -B build -DQUIETUS_BUILD_TOOLS=OFF -DBUILD_TESTING=OFF \
    -DQUIETUS_STRATEGY=join --install-prefix "$PWD/prefix"
  gives 0 cmake --build build --target install
  mkdir user
  printf '#include <quietus/quietus.h>\nint main(void) { quietus_exit(5); }\n' >user/main.c
  printf 'cmake_minimum_required(VERSION 3.21)\nproject(user C)\nfind_package(quietus 0.1 REQUIRED)\nadd_executable(user main.c)\ntarget_link_libraries(user quietus::quietus)\n' >user/CMakeLists.txt
  gives 0 cmake -G Ninja -S user -B user/build -DCMAKE_PREFIX_PATH="$PWD/prefix"
  gives 0 cmake --build user/build
  QUIETUS_TRACE=1 gives 5 user/build/user && shows 'last call: exit\(5\)'
}

test_the_installed_command_brings_its_windows_side() {
  gives 0 cmake --install "$builds/linux" --prefix "$PWD/ïn stall"
  gives 1 'ïn stall/bin/quietus' audit -- "$builds/clang-dll/bin/rare.exe" mutex
  gives 1 'ïn stall/bin/quietus' audit -- "$builds/linux-shared/bin/rare" racing
  [[ -s 'ïn stall/share/man/man1/quietus.1' ]] || fail "there is no man page"
}

run_tests
