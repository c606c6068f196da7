cmake_minimum_required(VERSION 3.21)
project(quietus VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Ends a multithreaded process quickly, without hanging or losing output")

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/compiler.cmake)

if(PROJECT_IS_TOP_LEVEL)
  # The command finds its helpers by one relative path, built or installed.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}>")
endif()

set(quietus_helper_dir "${CMAKE_INSTALL_LIBEXECDIR}/quietus")

add_subdirectory(src/runtime)
if(QUIETUS_BUILD_TOOLS)
  add_subdirectory(src/probe)
  add_subdirectory(src/harness)
endif()
if(QUIETUS_BUILD_SCENARIOS)
  add_subdirectory(test/scenarios)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
if(QUIETUS_INSTALL)
  include(cmake/install.cmake)
endif()
