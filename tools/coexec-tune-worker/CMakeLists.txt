add_executable(coexec-tune-worker Main.cpp)
coexec_configure(coexec-tune-worker)
target_link_libraries(coexec-tune-worker PRIVATE CoExecTuneWorker)
if(TARGET LLVMSupport)
  find_package(Threads REQUIRED)
  # By file, since the target also asks for compression libraries that we never call.
  target_link_libraries(coexec-tune-worker PRIVATE CoExecTuneInput CoExecTuneRecording CoExecSupport
    $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle> Threads::Threads)
else()
  target_link_libraries(coexec-tune-worker PRIVATE ${COEXEC_LLVM_LIBRARIES})
endif()
