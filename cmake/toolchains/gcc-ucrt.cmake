# conda-forge's GCC for UCRT, as in MSYS2's UCRT64. `ci/setup gcc-ucrt` installs it.
include("${CMAKE_CURRENT_LIST_DIR}/windows-x86_64.cmake")
set(CMAKE_C_COMPILER "${quietus_cache}/gcc-ucrt/bin/x86_64-w64-mingw32-gcc")
set(CMAKE_CXX_COMPILER "${quietus_cache}/gcc-ucrt/bin/x86_64-w64-mingw32-g++")
set(CMAKE_RC_COMPILER "${quietus_cache}/gcc-ucrt/bin/x86_64-w64-mingw32-windres")
set(CMAKE_FIND_ROOT_PATH "${quietus_cache}/gcc-ucrt/x86_64-w64-mingw32")
