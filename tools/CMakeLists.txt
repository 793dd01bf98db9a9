coexec_program(coexec-llc USES Compile SOURCES coexec-llc/Main.cpp coexec-llc/RivalOptions.cpp)
coexec_program(coexec-cc USES Launch SOURCES
  coexec-cc/Caching.cpp coexec-cc/Compile.cpp coexec-cc/Main.cpp coexec-cc/ScratchDirectory.cpp
  coexec-cc/StandIn.cpp coexec-cc/Wrappers.cpp)
add_dependencies(coexec-cc coexec-llc)
coexec_program(coexec-replay USES Schedule SOURCES coexec-replay/Main.cpp)

add_subdirectory(coexec-analyze)
add_subdirectory(coexec-tune)
add_subdirectory(coexec-tune-worker)
