# Each folder is a library, and includes only those that it USES.
coexec_layer(Support)
coexec_layer(Model USES Support)
coexec_layer(Isa USES Model)
coexec_layer(Verify USES Isa)
coexec_layer(Code USES Verify)
coexec_layer(Judge USES Code)
coexec_layer(Schedule USES Model)
coexec_layer(Assembly USES Isa)
coexec_layer(Check CODEGEN USES Assembly Verify)
coexec_layer(Plugin CODEGEN EXCEPT Plugin/Host/Plugin.cpp USES Check Judge Schedule)
coexec_layer(Object USES Code)
coexec_layer(Analyze USES Judge Object)
coexec_layer(Launch USES Analyze)

if(NOT COEXEC_STATIC)
  add_library(CoExec MODULE Plugin/Host/Plugin.cpp)
  coexec_configure(CoExec)
  target_link_libraries(CoExec PRIVATE CoExecPlugin ${CMAKE_DL_LIBS})
  # In the wrong LLVM, it has to get as far as saying so.
  target_link_options(CoExec PRIVATE LINKER:-z,lazy)
endif()

add_subdirectory(Tune)
