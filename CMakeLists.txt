cmake_minimum_required(VERSION 3.25)
project(CoExec VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Co-execution-aware instruction scheduling for AMD GPUs")

option(COEXEC_TESTS "Build the tests and benchmarks" OFF)
option(COEXEC_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(COEXEC_SANITIZE "Build with ASan and UBSan" OFF)
option(COEXEC_FUZZ "Build coexec-fuzz, with libFuzzer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Llvm.cmake)
include(cmake/Targets.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
if(COEXEC_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
