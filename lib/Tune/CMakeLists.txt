# Each folder is a library, and includes only those that it USES.
function(coexec_tune_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  list(TRANSFORM layer_SOURCES PREPEND "${name}/")
  list(TRANSFORM layer_USES PREPEND CoExec)
  add_library(CoExecTune${name} STATIC ${layer_SOURCES})
  coexec_configure(CoExecTune${name})
  target_link_libraries(CoExecTune${name} PUBLIC ${layer_USES})
endfunction()

coexec_tune_layer(Input USES Support SOURCES
  Dispatch.cpp Elements.cpp Expression.cpp LaunchFile.cpp TuningInput.cpp YamlTree.cpp)

coexec_tune_layer(Compile USES Analyze Schedule TuneInput SOURCES
  Candidates.cpp Installation.cpp Remarks.cpp Signature.cpp Toolchain.cpp)
target_compile_definitions(CoExecTuneCompile PRIVATE COEXEC_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")

# coexec-tune-worker links this, so it may use nothing of LLVM but Support.
coexec_tune_layer(Worker USES TuneInput SOURCES
  Buffers.cpp Client.cpp Experiment.cpp GpuSession.cpp HipRuntime.cpp Job.cpp)
target_link_libraries(CoExecTuneWorker PUBLIC ${CMAKE_DL_LIBS})
if(COEXEC_SANITIZE)
  # We call HIP through types of our own that have its layout, but not its names.
  target_compile_options(CoExecTuneWorker PRIVATE -fno-sanitize=function)
endif()

find_package(SQLite3 REQUIRED)
coexec_tune_layer(Store USES TuneCompile TuneWorker SOURCES Dump.cpp Records.cpp Store.cpp)
target_link_libraries(CoExecTuneStore PRIVATE "${SQLite3_LIBRARIES}")
target_include_directories(CoExecTuneStore SYSTEM PRIVATE "${SQLite3_INCLUDE_DIRS}")

find_package(Threads REQUIRED)
coexec_tune_layer(Run USES Analyze Model TuneStore SOURCES
  Context.cpp History.cpp Measuring.cpp Modelling.cpp Parallel.cpp Ranking.cpp Statistics.cpp)
target_link_libraries(CoExecTuneRun PRIVATE Threads::Threads)
