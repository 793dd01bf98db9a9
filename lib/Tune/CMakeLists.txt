# What a worker needs. It uses nothing of LLVM but Support.
add_library(CoExecTuneJobs STATIC
  Buffers.cpp Elements.cpp Experiment.cpp GpuSession.cpp HipRuntime.cpp Job.cpp)
coexec_configure(CoExecTuneJobs)
target_link_libraries(CoExecTuneJobs PUBLIC CoExecSupport ${CMAKE_DL_LIBS})
if(COEXEC_SANITIZE)
  # We call HIP through types of our own that have its layout, but not its names.
  target_compile_options(CoExecTuneJobs PRIVATE -fno-sanitize=function)
endif()

find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
add_library(CoExecTune STATIC
  Campaign.cpp Candidates.cpp Dump.cpp Expression.cpp History.cpp Installation.cpp
  LaunchFile.cpp Measuring.cpp Modelling.cpp Signature.cpp Standings.cpp
  Statistics.cpp Store.cpp Subject.cpp Toolchain.cpp Worker.cpp YamlTree.cpp)
coexec_configure(CoExecTune)
target_link_libraries(CoExecTune PUBLIC CoExecAnalyze CoExecSchedule CoExecTuneJobs
                                 PRIVATE "${SQLite3_LIBRARIES}" Threads::Threads)
target_include_directories(CoExecTune SYSTEM PRIVATE "${SQLite3_INCLUDE_DIRS}")
target_compile_definitions(CoExecTune PRIVATE COEXEC_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
