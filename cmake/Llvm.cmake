# Finds LLVM and defines CoExecLlvmHeaders, which compiles code as LLVM was.

if(NOT LLVM_DIR)
  find_program(COEXEC_LLVM_CONFIG NAMES llvm-config-22 llvm-config-23 llvm-config-24 llvm-config)
  if(COEXEC_LLVM_CONFIG)
    execute_process(COMMAND "${COEXEC_LLVM_CONFIG}" --cmakedir
                    OUTPUT_VARIABLE llvm_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
endif()
find_package(LLVM CONFIG HINTS "${llvm_hint}")
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "CoExec needs LLVM 22, 23 or 24 with its headers. "
                      "Install llvm-22-dev, or set LLVM_DIR.")
endif()
if(NOT LLVM_VERSION_MAJOR MATCHES "^2[234]$")
  message(FATAL_ERROR "CoExec needs LLVM 22, 23 or 24, but ${LLVM_DIR} holds "
                      "${LLVM_PACKAGE_VERSION}. Set LLVM_DIR.")
endif()
if(NOT "AMDGPU" IN_LIST LLVM_TARGETS_TO_BUILD)
  message(FATAL_ERROR "The LLVM in ${LLVM_DIR} was built without the AMDGPU target.")
endif()

# Debian puts libc++'s cxxabi.h beside LLVM's headers, where it would hide the standard library's.
if(EXISTS "${LLVM_INCLUDE_DIR}/cxxabi.h")
  set(LLVM_INCLUDE_DIRS "${PROJECT_BINARY_DIR}/llvm-include")
  file(MAKE_DIRECTORY "${LLVM_INCLUDE_DIRS}")
  foreach(name llvm llvm-c)
    file(CREATE_LINK "${LLVM_INCLUDE_DIR}/${name}" "${LLVM_INCLUDE_DIRS}/${name}" SYMBOLIC)
  endforeach()
endif()

add_library(CoExecLlvmHeaders INTERFACE)
target_include_directories(CoExecLlvmHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_options(CoExecLlvmHeaders INTERFACE ${llvm_definitions} -fno-exceptions
  # The layout of LLVM's classes depends on NDEBUG, whatever our build type.
  $<IF:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>,-UNDEBUG,-DNDEBUG>
  $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)

# For programs. The plugin takes LLVM from the compiler that loads it.
if(LLVM_LINK_LLVM_DYLIB AND NOT COEXEC_STATIC)
  set(COEXEC_LLVM_LIBRARIES LLVM)
else()
  llvm_map_components_to_libnames(COEXEC_LLVM_LIBRARIES
    AMDGPU Analysis BitWriter CodeGen Core DebugInfoDWARF IRReader MC MCParser Object Plugins Remarks
    ScalarOpts Support Target TargetParser TransformUtils Vectorize)
endif()
