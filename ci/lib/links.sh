# shellcheck shell=bash disable=SC2154 # common.sh sets cache
# The links that LLD is put through. Each is a response file, in the working directory.

# An ELF file names its linker, and Debian's calls itself something else.
export LLD_VERSION=LLD

# response_file NAME CLANG_ARGUMENT...: what Clang would pass to the linker, but for the output.
response_file() {
  clang-22 "${@:2}" -fuse-ld=lld -### -o OUTPUT 2>&1 | tail -n 1 | xargs printf '"%s"\n' |
    tail -n +2 | grep -vxE '"(-o|OUTPUT(.exe)?|-L.*mingw32.*|-L.*/mingw/lib)"' >"$1.rsp"
  echo --threads=4 >>"$1.rsp"
}

# make_good_links CLANG_OPTION...: good.rsp and thinlto.rsp, and what Debian's LLD makes of each.
make_good_links() {
  local part
  printf '#include <stdio.h>\nint a(int), b(int), c(int);\nint main(int n, char **v) { return a(b(c(n))) && puts("linked") < 0; }\n' >main.c
  for part in a b c; do echo "__attribute__((noinline)) int $part(int n) { return n * 3 + 1; }" >$part.c; done
  for part in main a b c; do
    clang-22 "$@" -O1 -c $part.c -o $part.o
    clang-22 "$@" -O1 -flto=thin -c $part.c -o $part.thin.o
  done
  response_file good "$@" "$PWD"/{main,a,b,c}.o
  response_file thinlto "$@" -Wl,--thinlto-jobs=4 "$PWD"/{main,a,b,c}.thin.o
  for part in good thinlto; do
    ld.lld-22 "@$part.rsp" -o out.exe && mv out.exe "$part.expected"
  done
}

# Both fail on an executor worker, and on several at once.
make_failing_links() {
  local i
  {
    printf '.globl mainCRTStartup\nmainCRTStartup:\nret\n'
    for i in {1..40}; do printf '.section .s%d,"dr"\n.secrel32 __guard_fids_table\n' "$i"; done
  } | llvm-mc-22 -triple x86_64-windows-gnu -filetype obj -o limit.o
  printf '%s\n' -m i386pep --threads=4 "\"$PWD/limit.o\"" >limit.rsp
  echo --threads=4 >fatal.rsp
  for i in {1..4}; do
    yaml2obj-22 -o "fatal$i.o" <<-END
	--- !ELF
	FileHeader: {Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_REL, Machine: EM_X86_64}
	Sections: [{Name: .text, Type: SHT_PROGBITS, ShName: 0x1000}]
	END
    echo "\"$PWD/fatal$i.o\"" >>fatal.rsp
  done
}

# make_links windows|linux
make_links() {
  make_failing_links
  if [[ $1 == windows ]]; then
    make_good_links --target=x86_64-w64-mingw32 --sysroot="$cache/clang-ucrt" -D_UCRT -Qunused-arguments \
      -rtlib=compiler-rt -unwindlib=none -Wl,--no-insert-timestamp
  else
    make_good_links -Qunused-arguments
  fi
}
