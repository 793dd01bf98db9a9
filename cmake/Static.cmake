# Programs for other machines. They hold LLVM and the C++ library, and take the C library from where they run.

# LLVM's own list has shared libraries, and Z3, which only its static analyser calls.
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle z zstd ${CMAKE_DL_LIBS})
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
# The tuner looks here for a Clang, and a folder of this build means nothing elsewhere.
set(LLVM_TOOLS_BINARY_DIR "/usr/lib/llvm-${LLVM_VERSION_MAJOR}/bin")

add_library(CoExecNewerGlibc STATIC cmake/NewerGlibc.c)
set_target_properties(CoExecNewerGlibc PROPERTIES POSITION_INDEPENDENT_CODE ON)
link_libraries(CoExecNewerGlibc)

add_link_options(LINKER:--gc-sections,--as-needed)
# Relocating LLVM's tables would take longer than the rest of a start. Before glibc 2.34, libstdc++ refers to libpthread
# weakly, and so does not count as needing it.
foreach(option -no-pie -static-libstdc++ -static-libgcc -Wl,--push-state,--no-as-needed,-lpthread,--pop-state)
  add_link_options("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:SHELL:${option}>")
endforeach()
