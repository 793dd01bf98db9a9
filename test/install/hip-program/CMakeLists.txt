# A user's program of two files, in CMake's HIP language and with HIP's own headers.
cmake_minimum_required(VERSION 3.25)
project(Program HIP)
find_package(CoExec 0.1 REQUIRED)

function(program name)
  add_executable(${name} main.hip kernel.hip)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

program(stock)
program(enabled)
coexec_enable(enabled)
program(rdc -fgpu-rdc)
coexec_enable(rdc)

get_target_property(CMAKE_HIP_COMPILER_LAUNCHER CoExec::cc IMPORTED_LOCATION)
program(launched)
