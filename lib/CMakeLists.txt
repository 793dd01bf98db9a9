coexec_layer(Support SOURCES
  Confinement.cpp Date.cpp Digest.cpp Files.cpp JsonFile.cpp KernelName.cpp Process.cpp
  Serialize.cpp TargetId.cpp Text.cpp Tool.cpp TunedFile.cpp)

coexec_layer(Model USES Support SOURCES
  Classifier.cpp Dependences.cpp DualIssue.cpp Gpus.cpp Hazards.cpp Memory.cpp
  ModelFile.cpp Occupancy.cpp OpcodeTraits.cpp Simulator.cpp Steps.cpp)

coexec_layer(Isa USES Model SOURCES InstructionSet.cpp OperandReuse.cpp)

coexec_layer(Verify USES Isa SOURCES
  AsyncMarks.cpp Banks.cpp Baseline.cpp Counters.cpp Hazards.cpp Interlocks.cpp LoadResults.cpp
  MatrixHazards.cpp Opcodes.cpp RegisterChoices.cpp Reuse.cpp SgprReads.cpp
  Verifier.cpp Viewer.cpp)

coexec_layer(Flow USES Verify SOURCES ControlFlow.cpp HotPath.cpp ScalarValues.cpp)

coexec_layer(Schedule USES Model SOURCES
  Problem/CodePredictor.cpp Problem/Cuts.cpp Problem/DependenceGraph.cpp
  Problem/Liveness.cpp Problem/RegionFile.cpp
  List/Deadlines.cpp List/ListScheduler.cpp List/Orderings.cpp
  List/PressureLimiter.cpp List/SeedOrders.cpp
  Search/Annealer.cpp Search/Moves.cpp Search/OrderSearch.cpp
  Search/RotationSearch.cpp Search/Scorer.cpp Search/Search.cpp
  Search/SearchBudget.cpp)

coexec_layer(Assembly SOURCES Expansion.cpp Statement.cpp)

coexec_layer(Check CODEGEN USES Assembly SOURCES
  Branches.cpp Checker.cpp Copies.cpp Counting.cpp Isolation.cpp LoopValues.cpp Memory.cpp
  RegisterFiles.cpp Registers.cpp Sides.cpp TripCounts.cpp)

coexec_layer(Plugin CODEGEN USES Check Flow Isa Schedule Verify SOURCES
  Driver/Applier.cpp Driver/Choice.cpp Driver/Guard.cpp Driver/Outcome.cpp Driver/Planner.cpp
  Driver/Reporter.cpp Driver/Session.cpp Driver/Trial.cpp
  Errata/AssemblyHazards.cpp
  Errata/BankSwitches.cpp Errata/Clobbers.cpp Errata/DualPairs.cpp Errata/EntrySequence.cpp
  Errata/HazardPadding.cpp Errata/OperandReuse.cpp Errata/Scoreboard.cpp
  Errata/Waits.cpp
  Host/Diagnostics.cpp Host/Entry.cpp Host/ExpertMode.cpp Host/FunctionCopy.cpp
  Host/Passes.cpp Host/PostRAGate.cpp Host/RegisterCap.cpp Host/SidePipeline.cpp
  Host/StrategyName.cpp
  Lowering/Aliasing.cpp Lowering/AsyncMarks.cpp Lowering/Conventions.cpp Lowering/DebugValues.cpp
  Lowering/FenceConstraints.cpp Lowering/MachineRegion.cpp
  Lowering/MemoryConstraints.cpp Lowering/Origins.cpp Lowering/RegionBuilder.cpp
  Lowering/Reorder.cpp Lowering/Resources.cpp Lowering/Statements.cpp
  Lowering/Translator.cpp Lowering/Verification.cpp Lowering/WaitInstructions.cpp
  Options/LoopHints.cpp Options/Requests.cpp Options/Settings.cpp
  Transforms/Accumulators.cpp Transforms/AddressArithmetic.cpp
  Transforms/AssemblyRegisters.cpp Transforms/BarrierNarrowing.cpp Transforms/Blocks.cpp
  Transforms/BranchFolding.cpp Transforms/EntryWaits.cpp Transforms/Folding.cpp
  Transforms/GroupUniformity.cpp Transforms/LoadPipelining.cpp
  Transforms/Reordering.cpp Transforms/Rotation.cpp Transforms/SimpleLoop.cpp
  Transforms/SkipRemoval.cpp Transforms/SourceHolding.cpp Transforms/TripCount.cpp
  Transforms/Unrolling.cpp)

coexec_layer(Object USES Isa Verify SOURCES
  Assembler.cpp AssemblyText.cpp CodeObject.cpp Containers.cpp Decoder.cpp Disassembly.cpp
  Encodings.cpp Input.cpp Interface.cpp Kernel.cpp McTarget.cpp Metadata.cpp SourceLines.cpp)

coexec_layer(Analyze USES Flow Object SOURCES
  Advice.cpp Attribution.cpp Contest.cpp Report.cpp
  Trace/Comparison.cpp Trace/Fit.cpp Trace/FlowCounts.cpp Trace/Matching.cpp
  Trace/Rebuild.cpp Trace/Tables.cpp Trace/ThreadTrace.cpp Trace/TracedReport.cpp
  Trace/WaveFile.cpp Trace/Waves.cpp)

coexec_layer(Launch USES Analyze SOURCES
  BackEndFlags.cpp Jobs.cpp Judge.cpp Producers.cpp Replacement.cpp Selection.cpp)

if(NOT COEXEC_STATIC)
  add_library(CoExec MODULE Plugin/Host/Plugin.cpp)
  coexec_configure(CoExec)
  target_link_libraries(CoExec PRIVATE CoExecPlugin ${CMAKE_DL_LIBS})
  # In the wrong LLVM, it has to get as far as saying so.
  target_link_options(CoExec PRIVATE LINKER:-z,lazy)
endif()

add_subdirectory(Tune)
