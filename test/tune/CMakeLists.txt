find_path(COEXEC_HIP_INCLUDE hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include REQUIRED)
file(GLOB double_sources CONFIGURE_DEPENDS double/*.cpp)
add_library(HipDouble MODULE ${double_sources})
coexec_configure(HipDouble)
target_include_directories(HipDouble SYSTEM PRIVATE "${COEXEC_HIP_INCLUDE}")
target_compile_definitions(HipDouble PRIVATE __HIP_PLATFORM_AMD__)
target_precompile_headers(HipDouble PRIVATE double/Double.h)
target_link_libraries(HipDouble PRIVATE CoExecInterpreter ${COEXEC_LLVM_LIBRARIES} ${CMAKE_DL_LIBS})
# Like the real library, it does not call its own functions through those that a preloaded library puts in their place.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/double/Exports.map")
target_link_options(HipDouble PRIVATE "LINKER:--version-script=${exports},-Bsymbolic,-soname,libamdhip64.so.5,-z,nodelete")
set_target_properties(HipDouble PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS "${exports}")
# HIP programs link with it, and find it, in this folder.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/hip-double")
foreach(name libamdhip64.so libamdhip64.so.5)
  file(CREATE_LINK ../lib/libHipDouble.so "${PROJECT_BINARY_DIR}/hip-double/${name}" SYMBOLIC)
endforeach()

coexec_program(coexec-tune-tests USES TuneRun SOURCES
  unit/ArgumentsTest.cpp unit/ExperimentTest.cpp unit/MigrationTest.cpp unit/RankingTest.cpp unit/RecordingTest.cpp)
target_link_libraries(coexec-tune-tests PRIVATE GTest::gtest_main)
target_compile_definitions(coexec-tune-tests PRIVATE
  COEXEC_TEST_DIR="${PROJECT_SOURCE_DIR}/test" COEXEC_HIP_DOUBLE="$<TARGET_FILE:HipDouble>")
add_dependencies(coexec-tune-tests HipDouble)
add_test(NAME tune/unit COMMAND coexec-tune-tests)
