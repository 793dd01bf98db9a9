# Gives a project that includes ours what find_package(CoExec) would.

add_library(CoExec::plugin ALIAS CoExec)
set_target_properties(CoExec PROPERTIES COEXEC_LLVM_VERSION "${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}")
# Ninja compiles a target's sources without waiting for a library that it depends on, but does wait for this.
add_custom_target(CoExecPluginBuilt)
add_dependencies(CoExecPluginBuilt CoExec)

add_library(CoExecAttributes INTERFACE)
add_library(CoExec::attributes ALIAS CoExecAttributes)
target_include_directories(CoExecAttributes INTERFACE "${PROJECT_SOURCE_DIR}/include")

foreach(tool IN LISTS COEXEC_TOOLS)
  add_executable(CoExec::${tool} ALIAS coexec-${tool})
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/CoExecEnable.cmake")
