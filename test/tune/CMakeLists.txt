find_path(COEXEC_HIP_INCLUDE hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include REQUIRED)
add_library(HipDouble MODULE unit/HipDouble.cpp)
coexec_configure(HipDouble)
target_include_directories(HipDouble SYSTEM PRIVATE "${COEXEC_HIP_INCLUDE}")
target_compile_definitions(HipDouble PRIVATE __HIP_PLATFORM_AMD__)
set_target_properties(HipDouble PROPERTIES CXX_VISIBILITY_PRESET default)

coexec_program(coexec-tune-tests USES TuneRun SOURCES
  unit/ArgumentsTest.cpp unit/ExperimentTest.cpp unit/MigrationTest.cpp unit/RankingTest.cpp)
target_link_libraries(coexec-tune-tests PRIVATE GTest::gtest_main)
target_compile_definitions(coexec-tune-tests PRIVATE COEXEC_HIP_DOUBLE="$<TARGET_FILE:HipDouble>")
add_dependencies(coexec-tune-tests HipDouble)
add_test(NAME tune/unit COMMAND coexec-tune-tests)
