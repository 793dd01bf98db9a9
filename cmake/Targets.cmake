# How every CoExec library and program is built.

function(coexec_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${target} PUBLIC CoExecLlvmHeaders)
  target_compile_definitions(${target} PRIVATE COEXEC_VERSION="${PROJECT_VERSION}"
                             $<$<BOOL:${COEXEC_ASSERTIONS}>:COEXEC_ASSERTIONS>)
  # Fused arithmetic would let the search differ between host CPUs.
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off
                         $<$<BOOL:${COEXEC_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  if(NOT PROJECT_IS_TOP_LEVEL)
    # It is the other project's code that is being debugged, and an unoptimised search is slow.
    target_compile_options(${target} PRIVATE $<$<CONFIG:,Debug>:-O2>)
  endif()
  if(COEXEC_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE ${sanitizers} -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE ${sanitizers})
  endif()
  if(COEXEC_FUZZ)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

# Most of a build's time would go to parsing these again for each file. tools/dev lint does without them, and so
# finds a missing include.
set(COEXEC_SUPPORT_HEADERS <llvm/ADT/DenseMap.h> <llvm/ADT/StringExtras.h> <llvm/Support/FileSystem.h>
                           <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>)
set(COEXEC_CODEGEN_HEADERS ${COEXEC_SUPPORT_HEADERS} <llvm/Analysis/AliasAnalysis.h> <llvm/CodeGen/LiveIntervals.h>
                           <llvm/CodeGen/MachineLoopInfo.h> <llvm/CodeGen/TargetInstrInfo.h>)

# coexec_layer(Name [WITHIN Parent] [CODEGEN] [EXCEPT file...] USES layer...)
# A layer is the folder of that name. CODEGEN says that it works on LLVM's machine code.
function(coexec_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "CODEGEN" "WITHIN" "EXCEPT;USES")
  set(target CoExec${layer_WITHIN}${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${name}/*.cpp")
  list(REMOVE_ITEM sources ${layer_EXCEPT})
  list(TRANSFORM layer_USES PREPEND CoExec)
  add_library(${target} STATIC ${sources})
  coexec_configure(${target})
  target_link_libraries(${target} PUBLIC ${layer_USES})
  if(layer_CODEGEN)
    target_precompile_headers(${target} PRIVATE ${COEXEC_CODEGEN_HEADERS})
  else()
    target_precompile_headers(${target} PRIVATE ${COEXEC_SUPPORT_HEADERS})
  endif()
endfunction()

# coexec_program(name SOURCES file... USES layer...)
function(coexec_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;USES")
  list(TRANSFORM program_USES PREPEND CoExec)
  add_executable(${name} ${program_SOURCES})
  coexec_configure(${name})
  target_link_libraries(${name} PRIVATE ${program_USES} ${COEXEC_LLVM_LIBRARIES})
  list(LENGTH program_SOURCES sources)
  if(sources GREATER 2)
    target_precompile_headers(${name} PRIVATE ${COEXEC_SUPPORT_HEADERS})
  endif()
endfunction()
