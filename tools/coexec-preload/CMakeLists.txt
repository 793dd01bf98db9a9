# It is loaded into each of the user's programs, so it brings no library with it, and no sanitizer's runtime.
add_library(CoExecPreload MODULE Comgr.cpp Helper.cpp Lookup.cpp Sccache.cpp Startup.cpp)
target_include_directories(CoExecPreload PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_compile_features(CoExecPreload PRIVATE cxx_std_20)
# Its dlsym has to end in a jump, for which GCC needs -O2.
target_compile_options(CoExecPreload PRIVATE -O2 -fno-exceptions -fno-rtti -fno-sanitize=all -U_GLIBCXX_ASSERTIONS
                       -Wall -Wextra $<$<BOOL:${COEXEC_WERROR}>:-Werror>)
target_link_options(CoExecPreload PRIVATE -nodefaultlibs -fno-sanitize=all LINKER:--no-undefined)
target_link_libraries(CoExecPreload PRIVATE ${CMAKE_DL_LIBS} pthread c gcc)
set_target_properties(CoExecPreload PROPERTIES
  CXX_EXTENSIONS OFF
  CXX_SCAN_FOR_MODULES OFF
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
