add_library(CoExecTestPlugin MODULE FinalMutations.cpp Miscompiles.cpp Mutations.cpp TestPlugin.cpp)
coexec_configure(CoExecTestPlugin)
target_link_libraries(CoExecTestPlugin PRIVATE CoExecPlugin)
