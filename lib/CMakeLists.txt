coexec_layer(Support SOURCES
  Date.cpp Digest.cpp Files.cpp JsonFile.cpp KernelName.cpp Process.cpp
  Serialize.cpp Text.cpp)

coexec_layer(Model USES Support SOURCES
  Classifier.cpp Dependences.cpp DualIssue.cpp Gpus.cpp Hazards.cpp
  ModelFile.cpp Occupancy.cpp Simulator.cpp Steps.cpp)

coexec_layer(Isa USES Model SOURCES InstructionSet.cpp OperandReuse.cpp)

coexec_layer(Verify USES Isa SOURCES
  Banks.cpp Baseline.cpp Counters.cpp Hazards.cpp Interlocks.cpp LoadResults.cpp
  MatrixHazards.cpp Opcodes.cpp RegisterChoices.cpp Reuse.cpp SgprReads.cpp
  Verifier.cpp Viewer.cpp)

coexec_layer(Schedule USES Model SOURCES
  Problem/CodePredictor.cpp Problem/Cuts.cpp Problem/DependenceGraph.cpp
  Problem/Liveness.cpp Problem/RegionFile.cpp
  List/Deadlines.cpp List/ListScheduler.cpp List/Orderings.cpp
  List/PressureLimiter.cpp List/SeedOrders.cpp
  Search/Annealer.cpp Search/Moves.cpp Search/OrderSearch.cpp
  Search/RotationSearch.cpp Search/Scorer.cpp Search/Search.cpp
  Search/SearchBudget.cpp)

coexec_layer(Check SOURCES
  Checker.cpp Copies.cpp Counting.cpp Isolation.cpp Memory.cpp Registers.cpp
  Sides.cpp)

coexec_layer(Plugin USES Check Isa Schedule Verify SOURCES
  Aliasing.cpp Conventions.cpp DebugValues.cpp FenceConstraints.cpp
  FunctionScheduler.cpp GroupUniformity.cpp Guard.cpp Origins.cpp
  LdsOnlyBarriers.cpp MachineRegion.cpp MemoryConstraints.cpp Passes.cpp
  RegionBuilder.cpp Remarks.cpp Reorder.cpp Requests.cpp Resources.cpp
  Rotation.cpp Selection.cpp Session.cpp Settings.cpp Translator.cpp Trial.cpp
  TunedFile.cpp Verification.cpp
  Errata/BankSwitches.cpp Errata/DualPairs.cpp Errata/EntrySequence.cpp
  Errata/HazardPadding.cpp Errata/OperandReuse.cpp Errata/Scoreboard.cpp
  Errata/Waits.cpp Host/FunctionCopy.cpp)

coexec_layer(Analyze USES Isa Verify SOURCES
  Advice.cpp Assembler.cpp Attribution.cpp CodeObject.cpp Containers.cpp
  ControlFlow.cpp Decoder.cpp Input.cpp McTarget.cpp Metadata.cpp Report.cpp)

add_library(CoExec MODULE Plugin/Plugin.cpp)
coexec_configure(CoExec)
target_link_libraries(CoExec PRIVATE CoExecPlugin ${CMAKE_DL_LIBS})
# In the wrong LLVM, it has to get as far as saying so.
target_link_options(CoExec PRIVATE LINKER:-z,lazy)

add_subdirectory(Tune)
