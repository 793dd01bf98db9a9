file(GLOB_RECURSE sources CONFIGURE_DEPENDS interpreter/*.cpp)
add_library(CoExecInterpreter STATIC ${sources})
coexec_configure(CoExecInterpreter)
target_include_directories(CoExecInterpreter PUBLIC interpreter)
target_link_libraries(CoExecInterpreter PUBLIC CoExecObject)
target_precompile_headers(CoExecInterpreter PRIVATE ${COEXEC_SUPPORT_HEADERS})

coexec_program(coexec-execute USES Interpreter SOURCES Main.cpp)
