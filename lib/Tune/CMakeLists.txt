# Each folder is a library, and includes only those that it USES.
coexec_layer(Recording WITHIN Tune USES Support)

coexec_layer(Input WITHIN Tune USES Model TuneRecording)

coexec_layer(Compile WITHIN Tune USES Launch TuneWorker)
target_compile_definitions(CoExecTuneCompile PRIVATE COEXEC_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")

# coexec-tune-worker links this, so it may use nothing of LLVM but Support.
coexec_layer(Worker WITHIN Tune USES Model TuneInput)
target_link_libraries(CoExecTuneWorker PUBLIC ${CMAKE_DL_LIBS})
if(COEXEC_SANITIZE)
  # We call HIP through types of our own that have its layout, but not its names.
  target_compile_options(CoExecTuneWorker PRIVATE -fno-sanitize=function)
endif()

find_package(SQLite3 REQUIRED)
coexec_layer(Store WITHIN Tune USES TuneCompile)
target_link_libraries(CoExecTuneStore PRIVATE "${SQLite3_LIBRARIES}")
target_include_directories(CoExecTuneStore SYSTEM PRIVATE "${SQLite3_INCLUDE_DIRS}")

find_package(Threads REQUIRED)
coexec_layer(Run WITHIN Tune USES TuneStore)
target_link_libraries(CoExecTuneRun PRIVATE Threads::Threads)
