coexec_program(coexec-replay USES Schedule SOURCES coexec-replay/Main.cpp)

add_subdirectory(coexec-analyze)
add_subdirectory(coexec-tune)
