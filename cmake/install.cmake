include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/quietus")

install(TARGETS quietus EXPORT quietus-targets COMPONENT runtime)
if(TARGET quietus-main)
  install(TARGETS quietus-main EXPORT quietus-targets COMPONENT runtime)
endif()
install(DIRECTORY include/quietus TYPE INCLUDE COMPONENT runtime)
install(EXPORT quietus-targets NAMESPACE quietus:: FILE quietus-config.cmake
  DESTINATION "${package_dir}" COMPONENT runtime)
write_basic_package_version_file(quietus-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/quietus-config-version.cmake" DESTINATION "${package_dir}"
  COMPONENT runtime)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

if(QUIETUS_BUILD_TOOLS)
  install(TARGETS quietus-command COMPONENT command)
  install(TARGETS quietus-runner quietus-probe DESTINATION "${quietus_helper_dir}" COMPONENT command)
  if(NOT CMAKE_CROSSCOMPILING)
    install(FILES "${PROJECT_BINARY_DIR}/quietus.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1"
      COMPONENT command)
  endif()
endif()
