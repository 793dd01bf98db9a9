# A user's project. It builds HIP as C++, since CMake's HIP language needs ROCm.
cmake_minimum_required(VERSION 3.25)
project(Consumer C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(CoExec GIT_REPOSITORY "${REPOSITORY}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(CoExec)
else()
  find_package(CoExec 0.1 REQUIRED)
endif()

set_source_files_properties(kernel.hip PROPERTIES LANGUAGE CXX)

function(kernel name type)
  add_library(${name} ${type} kernel.hip)
  target_compile_options(${name} PRIVATE -xhip -O3 -nogpuinc -nogpulib --offload-arch=gfx950 ${ARGN})
  target_link_libraries(${name} PRIVATE CoExec::attributes)
  if("-fgpu-rdc" IN_LIST ARGN)
    target_link_options(${name} PUBLIC --hip-link -no-hip-rt --offload-arch=gfx950 ${ARGN})
  endif()
endfunction()

kernel(stock SHARED)
kernel(plain SHARED)
coexec_enable(plain)
kernel(rdc SHARED -fgpu-rdc --no-offload-new-driver)
coexec_enable(rdc)
kernel(new_driver SHARED -fgpu-rdc --offload-new-driver)
coexec_enable(new_driver)
kernel(marked_off SHARED -DMARK=COEXEC_OFF)
coexec_enable(marked_off)
kernel(unmarked SHARED)
coexec_enable(unmarked OPT_IN)
kernel(marked_on SHARED -DMARK=COEXEC_ON)
coexec_enable(marked_on OPT_IN)
kernel(fast SHARED)
coexec_enable(fast SETTINGS effort=fast)
kernel(tuned SHARED -fgpu-rdc)
coexec_enable(tuned OPT_IN TUNED tuned.json)

add_custom_target(tune COMMAND CoExec::tune run "${PROJECT_SOURCE_DIR}/kernel.hip" --arch gfx950 --backend model
                  --candidate coexec "--flag=-I$<TARGET_PROPERTY:CoExec::attributes,INTERFACE_INCLUDE_DIRECTORIES>"
                  VERBATIM)
