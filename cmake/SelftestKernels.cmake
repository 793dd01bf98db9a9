# The bitcode of hip-kernels, which `coexec-tune selftest` compiles on a machine that has no Clang.

# Our LLVM must read the bitcode, and gfx1250's builtins need Clang 22. The wheel holds an LLVM that has no Clang here.
set(names "")
foreach(major RANGE 22 ${LLVM_VERSION_MAJOR})
  list(PREPEND names clang-${major})
endforeach()
find_program(COEXEC_KERNEL_CLANG clang PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compilers)
find_program(COEXEC_KERNEL_CLANG NAMES ${names} HINTS "${compilers}" NO_CMAKE_FIND_ROOT_PATH)
if(NOT COEXEC_KERNEL_CLANG)
  message(WARNING "There is no Clang for LLVM ${LLVM_VERSION_MAJOR}, so `coexec-tune selftest` will have no kernels. "
                  "Install one, or set COEXEC_KERNEL_CLANG.")
  return()
endif()

set(folder "${PROJECT_BINARY_DIR}/share/coexec/selftest")
set(outputs "")
file(GLOB sources CONFIGURE_DEPENDS hip-kernels/*.hip)
file(GLOB headers CONFIGURE_DEPENDS hip-kernels/*.h)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  configure_file(hip-kernels/${name}.yaml "${folder}/${name}.yaml" COPYONLY)
  set(gpus gfx942 gfx950 gfx1250)
  if(NOT name MATCHES "attention|fp8")
    list(APPEND gpus gfx90a gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201)
  endif()
  foreach(gpu IN LISTS gpus)
    # ROCm before 6.3 needs version 5 of code objects, and gfx1250 version 6.
    set(version $<IF:$<STREQUAL:${gpu},gfx1250>,6,5>)
    file(MAKE_DIRECTORY "${folder}/${gpu}")
    # The source has a relative name and no unit ID, so that no path of this build is shipped.
    add_custom_command(
      OUTPUT "${folder}/${gpu}/${name}.bc"
      COMMAND "${COEXEC_KERNEL_CLANG}" -x hip -O3 -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output
              --offload-arch=${gpu} -mcode-object-version=${version} -fno-offload-lto -fuse-cuid=none -emit-llvm
              -c ${name}.hip -o "${folder}/${gpu}/${name}.bc"
      DEPENDS "${source}" ${headers}
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/hip-kernels"
      VERBATIM)
    list(APPEND outputs "${folder}/${gpu}/${name}.bc")
  endforeach()
endforeach()
add_custom_target(CoExecSelftestKernels DEPENDS ${outputs})
add_dependencies(coexec-tune CoExecSelftestKernels)
install(DIRECTORY "${folder}" DESTINATION share/coexec)
