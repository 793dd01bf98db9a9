coexec_script_test(kernels/test_compile)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(WARNING "The kernels use Clang's vector types, so their numbers will not be tested.")
  return()
endif()

add_library(CoExecKernelTests OBJECT Instructions.cpp KernelsTest.cpp Workgroup.cpp)
coexec_configure(CoExecKernelTests)
target_link_libraries(CoExecKernelTests PUBLIC GTest::gtest_main)

set(kernels attention gated_mlp gemm gemm_fp8_blockscale rmsnorm)
list(TRANSFORM kernels REPLACE ".+" "${PROJECT_SOURCE_DIR}/hip-kernels/\\0.hip")
# Optimising the unrolled loops would take longer than it saves.
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-O0;-Wno-psabi;-include;${CMAKE_CURRENT_SOURCE_DIR}/Builtins.h")

# GFX11 stands for all of RDNA 3, as it does in Clang's macros.
foreach(gpu gfx90a gfx942 gfx950 GFX11 gfx1201 gfx1250)
  set(sources ${kernels})
  set(filter "*")
  if(NOT gpu MATCHES "gfx942|gfx950|gfx1250")
    list(FILTER sources EXCLUDE REGEX "(attention|fp8_blockscale)\\.hip$")
    set(filter "-Attention.*:GemmFp8Blockscale.*")
  endif()
  set(program coexec-kernel-tests-${gpu})
  add_executable(${program} Gpu.cpp ${sources})
  coexec_configure(${program})
  target_compile_definitions(${program} PRIVATE __${gpu}__)
  target_link_libraries(${program} PRIVATE CoExecKernelTests)
  add_test(NAME kernels/${gpu} COMMAND ${program} --gtest_filter=${filter})
endforeach()
