# Debian's GCC for mingw-w64, on msvcrt. `ci/setup build` installs it and the libraries.
include("${CMAKE_CURRENT_LIST_DIR}/windows-x86_64.cmake")
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_FIND_ROOT_PATH "${quietus_cache}/windows-libraries" /usr/x86_64-w64-mingw32)
list(APPEND CMAKE_PREFIX_PATH "${quietus_cache}/windows-libraries")
