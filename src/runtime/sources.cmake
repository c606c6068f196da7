# The library's sources, relative to src/. The one-file copy is made from the same lists.
set(quietus_portable_sources early_release files flush hook_list hooks joining message names parking pause
  profiles registry routing sequence state step stopping threads waiting pool/group pool/job
  pool/parallel_for pool/pool pool/worker ../os/wakeup)
list(TRANSFORM quietus_portable_sources REPLACE "(.+)" "runtime/\\1.c")

foreach(system posix windows)
  set(quietus_${system}_sources census clock crashes interrupts module paths process profilers
    reaper self streams wakeup watchdog)
  list(TRANSFORM quietus_${system}_sources REPLACE "(.+)" "os/\\1.${system}.c")
endforeach()
list(APPEND quietus_windows_sources os/image.windows.c)
