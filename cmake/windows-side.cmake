# On Linux, cross-builds the runner and the probe for Windows programs from this same tree.
include("${CMAKE_CURRENT_LIST_DIR}/cache-dir.cmake")
set(QUIETUS_WINDOWS_SIDE "" CACHE PATH
  "A finished Windows build to take the runner and probe from, instead of building them")
set(quietus_windows_files quietus-runner.exe quietus-probe.dll)

find_program(QUIETUS_MINGW_GCC x86_64-w64-mingw32-gcc-posix)
if(QUIETUS_WINDOWS_SIDE)
  set(windows_build "${QUIETUS_WINDOWS_SIDE}")
elseif(QUIETUS_MINGW_GCC AND EXISTS "${quietus_cache}/windows-libraries/.complete")
  set(windows_build "${PROJECT_BINARY_DIR}/windows-side")
  include(ExternalProject)
  # The caller's flags are for the host's compiler.
  ExternalProject_Add(quietus-windows-build
    SOURCE_DIR "${PROJECT_SOURCE_DIR}" BINARY_DIR "${windows_build}" BUILD_ALWAYS ON
    CONFIGURE_COMMAND ${CMAKE_COMMAND} -E env --unset=CFLAGS --unset=LDFLAGS
      "QUIETUS_CACHE=${quietus_cache}" ${CMAKE_COMMAND} -G "${CMAKE_GENERATOR}" <SOURCE_DIR>
      --toolchain "${CMAKE_CURRENT_LIST_DIR}/toolchains/gcc-msvcrt.cmake"
      -DBUILD_TESTING=OFF -DQUIETUS_WERROR=${QUIETUS_WERROR} -DCMAKE_BUILD_TYPE=Release
    BUILD_COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS
      ${CMAKE_COMMAND} --build . --target quietus-runner quietus-probe
    INSTALL_COMMAND "")
else()
  message(WARNING "This quietus will not run Windows programs. Run ci/setup and configure again.")
  return()
endif()

list(TRANSFORM quietus_windows_files PREPEND "${windows_build}/libexec/quietus/" OUTPUT_VARIABLE built)
add_custom_target(quietus-windows-side
  COMMAND ${CMAKE_COMMAND} -E make_directory "${PROJECT_BINARY_DIR}/${quietus_helper_dir}"
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${built} "${PROJECT_BINARY_DIR}/${quietus_helper_dir}"
  VERBATIM)
if(TARGET quietus-windows-build)
  add_dependencies(quietus-windows-side quietus-windows-build)
endif()
add_dependencies(quietus-command quietus-windows-side)
if(QUIETUS_INSTALL)
  install(PROGRAMS ${built} DESTINATION "${quietus_helper_dir}" COMPONENT command)
endif()
