# shellcheck shell=bash disable=SC2154 # common.sh sets root and cache
# LLVM 22 with the patches in packaging/llvm.

pristine=$cache/sources/llvm-toolchain-22 llvm=$cache/llvm patches=("$root"/packaging/llvm/*.patch)

touched_files() { sed -n 's|^+++ b/||p' "$@" | sort -u; }

# stage_originals DIRECTORY: only the files that the patches touch.
stage_originals() {
  local file
  rm -rf "$1"
  for file in $(touched_files "${patches[@]}"); do
    [[ ! -e $pristine/$file ]] || install -Dm644 "$pristine/$file" "$1/$file"
  done
}

# stage_patches DIRECTORY PATCH...
stage_patches() {
  local stage=$1 file
  shift
  stage_originals "$stage"
  for file; do patch --directory "$stage" --strip 1 --fuzz 0 --no-backup-if-mismatch --quiet <"$file"; done
}

# A whole tree in $llvm/source. A file that has not changed keeps its time, and so its objects.
update_patched_source() {
  local stage=$llvm/stage file
  stage_patches "$stage" "${patches[@]}"
  cmake -DOUTPUT="$stage/lld/tools/lld/quietus" -DPARTS=exit -P "$root/cmake/amalgamate.cmake"
  cmake -DOUTPUT="$stage/lld/tools/lld/quietus-early" -DPARTS=exit,early-release -P "$root/cmake/amalgamate.cmake"
  if [[ ! -d $llvm/source ]]; then
    mkdir -p "$llvm/unpacking"
    cp -a "$pristine"/{llvm,lld,cmake,third-party,libunwind,libc} "$llvm/unpacking"
    mv "$llvm/unpacking" "$llvm/source"
  fi
  for file in $(cd "$stage" && find . -type f); do
    cmp -s "$stage/$file" "$llvm/source/$file" || install -Dm644 "$stage/$file" "$llvm/source/$file"
  done
}

# support_flags STAGE: prints the flags that compile staged files against Debian's LLVM.
support_flags() {
  # The one private header that they need is not installed.
  mkdir -p "$1/llvm/include/llvm/Config"
  printf '#include "llvm/Config/llvm-config.h"\n#define HAVE_UNISTD_H 1\n' >"$1/llvm/include/llvm/Config/config.h"
  printf '%s\n' -std=c++17 -DNDEBUG -fno-exceptions -fPIC "-I$1/llvm/include" -isystem "$(llvm-config-22 --includedir)"
}
