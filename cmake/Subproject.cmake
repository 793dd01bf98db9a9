# Gives a project that includes ours what find_package(CoExec) would.

set(llvm_version "${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}")
if(TARGET CoExec)
  add_library(CoExec::plugin ALIAS CoExec)
  set_target_properties(CoExec PROPERTIES COEXEC_LLVM_VERSION "${llvm_version}")
endif()
# A link rule takes no generator expression before CMake 3.27, so this path is the same for every configuration.
list(TRANSFORM COEXEC_TOOLS PREPEND coexec- OUTPUT_VARIABLE programs)
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set_target_properties(coexec-cc PROPERTIES
  COEXEC_LOCATION "${PROJECT_BINARY_DIR}/bin/coexec-cc" COEXEC_LLVM_VERSION "${llvm_version}")

add_library(CoExecAttributes INTERFACE)
add_library(CoExec::attributes ALIAS CoExecAttributes)
target_include_directories(CoExecAttributes INTERFACE "${PROJECT_SOURCE_DIR}/include")

foreach(tool IN LISTS COEXEC_TOOLS)
  add_executable(CoExec::${tool} ALIAS coexec-${tool})
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/CoExecEnable.cmake")
