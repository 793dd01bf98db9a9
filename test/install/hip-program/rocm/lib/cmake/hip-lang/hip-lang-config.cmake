# What CMake's HIP language asks of ROCm. Debian's own file needs device libraries that fit none of our compilers.
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  target_link_libraries(hip-lang::device INTERFACE amdhip64)
  target_link_options(hip-lang::device INTERFACE --hip-link -no-hip-rt)
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
