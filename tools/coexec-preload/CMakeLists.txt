# A library that is loaded into each of the user's programs, so it brings no other with it, and no sanitizer's runtime.
function(coexec_preloaded target)
  add_library(${target} MODULE ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Loader.cpp")
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Its dlsym has to end in a jump, for which GCC needs -O2.
  target_compile_options(${target} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS
                         -Wall -Wextra $<$<BOOL:${COEXEC_WERROR}>:-Werror>)
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--no-undefined)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} pthread)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
endfunction()

coexec_preloaded(CoExecPreload Comgr.cpp Helper.cpp Lookup.cpp Sccache.cpp Startup.cpp)
target_link_options(CoExecPreload PRIVATE -nodefaultlibs)
target_link_libraries(CoExecPreload PRIVATE c gcc)
