#!/usr/bin/env bash
# The ways in which a project takes the library.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; CMake expands its own variables
# shellcheck source=test/command/lib.sh
source "$(dirname "$0")/lib.sh"

# write_project LINE...: user/, whose program prints and exits with 5, around those lines.
write_project() {
  mkdir -p user
  printf '#include <quietus/quietus.h>\n#include <stdio.h>\nint main(void) { puts("hello"); quietus_exit(5); }\n' >user/main.c
  printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(user C)' "$1" 'add_executable(user main.c)' \
    'target_link_libraries(user quietus::quietus)' 'enable_testing()' "${@:2}" >user/CMakeLists.txt
}

build_project() {
  gives 0 cmake -G Ninja -S user -B user/build "$@"
  gives 0 cmake --build user/build
}

# install_library OPTION...: in a prefix that is then moved, with its build gone.
install_library() {
  CXX=false gives 0 cmake -G Ninja -S "$root" -B build -DQUIETUS_BUILD_TOOLS=OFF -DBUILD_TESTING=OFF \
    -DCMAKE_BUILD_TYPE=Debug --install-prefix "$PWD/first" "$@"
  gives 0 cmake --build build --target install
  rm -r build && mv first prefix
}

test_an_unknown_strategy_lists_the_valid_ones() {
  gives 1 cmake -S "$root" -B build -DQUIETUS_STRATEGY=quick
  tr -d '\n' <out >joined && shows 'terminate, +exit_process, +_exit, +join' joined
}

test_the_installed_library_is_found_and_takes_its_strategy() {
  install_library -DQUIETUS_STRATEGY=join
  write_project 'find_package(quietus 0.1 REQUIRED)'
  build_project -DCMAKE_PREFIX_PATH="$PWD/prefix"
  QUIETUS_TRACE=1 gives 5 user/build/user && shows 'last call: exit\(5\)'
  read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs quietus)
  gives 0 gcc user/main.c "${flags[@]}" -o by-pkg-config
  gives 5 ./by-pkg-config && shows hello
  gives 0 nm -D by-pkg-config && shows quietus__anchor
}

test_a_subdirectory_and_a_git_url_give_the_same_target() {
  write_project "add_subdirectory(\"$root\" quietus)"
  build_project
  gives 5 user/build/user && shows hello
  [[ ! -e user/build/quietus/src/harness ]] || fail "the command was built unasked"
  rm -r user && make_repository
  write_project "include(FetchContent)
    FetchContent_Declare(quietus GIT_REPOSITORY file://$PWD/repository GIT_TAG main)
    FetchContent_MakeAvailable(quietus)"
  build_project -DQUIETUS_STRATEGY=join
  QUIETUS_TRACE=1 gives 5 user/build/user && shows 'last call: exit\(5\)'
}

test_the_shared_library_is_versioned_and_exports_only_its_api() {
  grep -ohE 'QUIETUS_API [^(;]*\bquietus_[a-z_]+ *[(;]' "$root"/include/quietus/*.h | grep -oE 'quietus_[a-z_]+ *[(;]' |
    tr -d ' (;' | sort >declared
  (($(wc -l <declared) > 30)) || fail "the API was not found"
  equal "$(grep -oE 'quietus_[a-z_]+' "$root/docs/api.md" | sort -u | comm -13 - declared | grep -v __)" ''
  gives 0 readelf -d "$builds/linux-shared/src/runtime/libquietus.so" && shows 'soname: \[libquietus.so.0\]'
  nm -D --defined-only "$builds/linux-shared/src/runtime/libquietus.so" | awk '{ print $3 }' | sort >exported
  # That one is how a plug-in's static copy finds the library's state.
  equal "$(comm -3 declared exported | xargs)" quietus__anchor
  install_library --toolchain "$root/cmake/toolchains/gcc-msvcrt.cmake" -DBUILD_SHARED_LIBS=ON
  llvm-readobj-22 --coff-exports prefix/bin/libquietus.dll | awk '$1 == "Name:" { print $2 }' | sort >exported
  equal "$(comm -3 declared exported)" ''
}

test_a_target_becomes_a_ctest_test() {
  gives 0 cmake --install "$builds/linux" --prefix "$PWD/prefix"
  write_project 'find_package(quietus REQUIRED)' \
    'quietus_add_stress_test(NAME right TARGET user CYCLES 7 OPTIONS --expect-code 5 ARGS "a b")' \
    'quietus_add_stress_test(NAME wrong TARGET user)'
  build_project -DCMAKE_PREFIX_PATH="$PWD/prefix"
  gives 0 ctest --test-dir user/build -V -R right && shows "user 'a b'" && shows '7 ok'
  gives 8 ctest --test-dir user/build -V -R wrong && shows '100 wrong_code'
  write_project 'find_package(quietus REQUIRED)' 'quietus_add_stress_test(NAME odd TARGET user AUDIT CYCLES 3)'
  gives 1 cmake user/build && shows 'AUDIT is one run'
}

# The program needs a DLL from another folder, and one of the compiler's.
test_a_cross_built_target_is_tested_under_wine() {
  write_project "add_subdirectory(\"$root\" quietus)" \
    "add_library(hazard SHARED \"$root/test/scenarios/hazard.c\")" \
    'set_target_properties(hazard PROPERTIES RUNTIME_OUTPUT_DIRECTORY "else where")' \
    "add_executable(rare \"$root/test/scenarios/rare.c\")" 'target_link_libraries(rare hazard)' \
    'quietus_add_stress_test(NAME right TARGET user CYCLES 4 AMPLIFY OPTIONS --expect-code 5)' \
    'quietus_add_stress_test(NAME unsafe TARGET rare AUDIT ARGS mutex)'
  PATH=${QUIETUS%/*}:$PATH build_project --toolchain "$root/cmake/toolchains/gcc-msvcrt.cmake"
  gives 0 ctest --test-dir user/build -V -R right && shows '4 ok'
  gives 8 ctest --test-dir user/build -V -R unsafe && shows '1\. \[lock\]'
}

run_tests
