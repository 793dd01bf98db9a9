find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(COEXEC_LIT NAMES lit llvm-lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

add_subdirectory(execute)
add_subdirectory(support)

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/*.cpp)
coexec_program(coexec-unit-tests USES Analyze Plugin SOURCES support/Regions.cpp ${unit_tests})
target_include_directories(coexec-unit-tests PRIVATE support)
target_link_libraries(coexec-unit-tests PRIVATE GTest::gtest_main)
target_compile_definitions(coexec-unit-tests PRIVATE
  COEXEC_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}" COEXEC_PLUGIN="$<TARGET_FILE:CoExec>")
add_dependencies(coexec-unit-tests CoExec)
include(GoogleTest)
gtest_discover_tests(coexec-unit-tests DISCOVERY_MODE PRE_TEST)

coexec_program(coexec-search-benchmark USES Schedule SOURCES
  support/Regions.cpp benchmark/SearchBenchmark.cpp)
target_include_directories(coexec-search-benchmark PRIVATE support)
target_link_libraries(coexec-search-benchmark PRIVATE benchmark::benchmark_main)

add_library(CoExecFormats STATIC fuzz/Formats.cpp)
coexec_configure(CoExecFormats)
target_link_libraries(CoExecFormats PUBLIC CoExecTuneRun)
target_compile_definitions(CoExecFormats PUBLIC COEXEC_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
coexec_program(coexec-format-tests USES Formats SOURCES fuzz/MutationTest.cpp)
target_link_libraries(coexec-format-tests PRIVATE GTest::gtest_main)
add_test(NAME fuzz/damage COMMAND coexec-format-tests)
if(COEXEC_FUZZ)
  coexec_program(coexec-fuzz USES Formats SOURCES fuzz/FuzzInput.cpp)
  target_link_options(coexec-fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(CoExecFuzzEntry OBJECT fuzz/FuzzInput.cpp)
  coexec_configure(CoExecFuzzEntry)
endif()

file(ARCHIVE_EXTRACT INPUT "${CMAKE_CURRENT_SOURCE_DIR}/corpus/corpus.tar.xz"
     DESTINATION "${PROJECT_BINARY_DIR}/corpus")

set(environment "COEXEC_BUILD=${PROJECT_BINARY_DIR}" "COEXEC_LLVM=${LLVM_TOOLS_BINARY_DIR}"
                "COEXEC_LLVM_MAJOR=${LLVM_VERSION_MAJOR}"
                "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support" PYTHONDONTWRITEBYTECODE=1)
if(COEXEC_SANITIZE)
  # LLVM's tools are not instrumented, so the runtime has to load ahead of them.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}"
                          "-print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so"
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment "COEXEC_PRELOAD=${runtime}")
endif()

add_test(NAME lit COMMAND "${COEXEC_LIT}" -sv "${CMAKE_CURRENT_SOURCE_DIR}/lit")
set_tests_properties(lit PROPERTIES ENVIRONMENT "${environment}")

# Runs NAME.py, a path relative to this directory.
function(coexec_script_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/test/${name}.py")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 7200)
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     analyze/test_*.py audit/test_*.py benchmark/test_*.py corpus/test_*.py execute/test_*.py
     property/test_*.py release/test_*.py tune/test_*.py verify/test_*.py)
list(TRANSFORM scripts REPLACE "\\.py$" "")
foreach(script IN LISTS scripts)
  coexec_script_test(${script})
endforeach()

add_subdirectory(exec)
add_subdirectory(install)
add_subdirectory(kernels)
add_subdirectory(triton)
add_subdirectory(tune)
add_subdirectory(selftest) # It uses the HIP double.
