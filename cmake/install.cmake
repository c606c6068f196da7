include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quietus")

install(TARGETS quietus EXPORT quietus-targets COMPONENT runtime)
if(TARGET quietus-main)
  install(TARGETS quietus-main EXPORT quietus-targets COMPONENT runtime)
endif()
install(DIRECTORY include/quietus TYPE INCLUDE COMPONENT runtime)
install(EXPORT quietus-targets NAMESPACE quietus:: DESTINATION "${package_dir}" COMPONENT runtime)
write_basic_package_version_file(quietus-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_package_config_file(cmake/quietus-config.cmake.in quietus-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_BINDIR NO_SET_AND_CHECK_MACRO)
install(FILES "${PROJECT_BINARY_DIR}/quietus-config.cmake"
  "${PROJECT_BINARY_DIR}/quietus-config-version.cmake" cmake/quietus-stress-test.cmake
  DESTINATION "${package_dir}" COMPONENT runtime)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

# Relative to the file itself, so that the prefix can be moved.
foreach(part LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH pc_${part} "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${part}}")
endforeach()
list(TRANSFORM quietus_static_link_options REPLACE "^LINKER:" "-Wl," OUTPUT_VARIABLE pc_static)
if(QUIETUS_THREADS STREQUAL "pthread")
  list(APPEND pc_static -pthread)
endif()
list(JOIN pc_static " " pc_static)
if(BUILD_SHARED_LIBS)
  set(pc_cflags -DQUIETUS_SHARED)
  set(pc_libs "")
else()
  set(pc_cflags "")
  set(pc_libs "${pc_static}")
endif()
configure_file(cmake/quietus.pc.in quietus.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/quietus.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
  COMPONENT runtime)

install(CODE "execute_process(COMMAND \"${CMAKE_COMMAND}\" \"-DOUTPUT=${PROJECT_BINARY_DIR}/vendor\"
  -P \"${PROJECT_SOURCE_DIR}/cmake/amalgamate.cmake\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT runtime)
install(DIRECTORY "${PROJECT_BINARY_DIR}/vendor" DESTINATION "${CMAKE_INSTALL_DATADIR}/quietus"
  COMPONENT runtime)

if(QUIETUS_BUILD_TOOLS)
  install(TARGETS quietus-command COMPONENT command)
  install(TARGETS quietus-runner quietus-probe DESTINATION "${quietus_helper_dir}" COMPONENT command)
  install(DIRECTORY docs/ TYPE DOC COMPONENT command)
  # The Windows programs hold these libraries when they come from ci/setup.
  include(cmake/cache-dir.cmake)
  if(TARGET quietus-windows-side OR jansson_library MATCHES "/windows-libraries/")
    foreach(library jansson libstb libuv1 utf8proc xxhash)
      file(GLOB licences "${quietus_cache}/sources/${library}/LICENSE*")
      install(FILES ${licences} DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences/${library}" COMPONENT command)
    endforeach()
    install(FILES /usr/share/doc/mingw-w64-common/copyright OPTIONAL
      DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences/mingw-w64" COMPONENT command)
  endif()
  if(NOT CMAKE_CROSSCOMPILING)
    install(FILES "${PROJECT_BINARY_DIR}/quietus.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1"
      COMPONENT command)
  endif()
endif()
