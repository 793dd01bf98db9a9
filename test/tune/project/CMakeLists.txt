# A user's project, whose kernels compile only with its own flags.
cmake_minimum_required(VERSION 3.25)
project(Kernels HIP)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(kernels SHARED gemm.cu copy.cu)
set_source_files_properties(gemm.cu copy.cu PROPERTIES LANGUAGE HIP)
target_include_directories(kernels PRIVATE include)
target_compile_definitions(kernels PRIVATE TILES=16 WITH_RUNTIME)
