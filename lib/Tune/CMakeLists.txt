# What a worker needs. It uses nothing of LLVM but Support.
add_library(CoExecTuneJobs STATIC
  Buffers.cpp Elements.cpp Experiment.cpp GpuSession.cpp HipRuntime.cpp Job.cpp
  Process.cpp Serialize.cpp Text.cpp)
coexec_configure(CoExecTuneJobs)
target_link_libraries(CoExecTuneJobs PUBLIC CoExecModel ${CMAKE_DL_LIBS})
