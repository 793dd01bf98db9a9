coexec_preloaded(CoExecRecord Allocations.cpp Code.cpp Kpack.cpp LaunchCalls.cpp Runtime.cpp Session.cpp Shapes.cpp
                 Snapshot.cpp)
# The little that it uses of the C++ library is its own copy, which the program cannot see.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
target_link_options(CoExecRecord PRIVATE -static-libstdc++ -static-libgcc
                    "LINKER:--version-script=${exports},--gc-sections,-Bsymbolic")
set_target_properties(CoExecRecord PROPERTIES LINK_DEPENDS "${exports}")
