add_library(SimulatedGpu MODULE SimulatedGpu.cpp)
coexec_configure(SimulatedGpu)
target_include_directories(SimulatedGpu SYSTEM PRIVATE "${COEXEC_HIP_INCLUDE}")
target_compile_definitions(SimulatedGpu PRIVATE __HIP_PLATFORM_AMD__)
# Whatever it does not define is found in the double.
target_link_libraries(SimulatedGpu PRIVATE CoExecObject ${COEXEC_LLVM_LIBRARIES} ${CMAKE_DL_LIBS} "$<TARGET_FILE:HipDouble>")
add_dependencies(SimulatedGpu HipDouble)
set_target_properties(SimulatedGpu PROPERTIES
  CXX_VISIBILITY_PRESET default BUILD_RPATH "${PROJECT_BINARY_DIR}/hip-double")

coexec_script_test(selftest/test_selftest)
