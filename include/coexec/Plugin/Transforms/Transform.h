//===- Transform.h - Proposes, checks and applies ---------------*- C++ -*-===//
//
// A transformation proposes a Change without touching the function. The applier
// has the change check itself, and applies it only if that finds nothing:
//
//   propose -> check -> apply -> LLVM's passes -> verifier, guard and proof
//                |                                       |
//         the code stays                        the plan is dropped
//
// Each change is first applied to a copy of the function. It needs no rule of
// its own, since the proof compares the result with what the function was, and
// it need not be profitable, since the guard judges the final code.
// docs/extending.md says how to add a transformation.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_TRANSFORM_H
#define COEXEC_PLUGIN_TRANSFORMS_TRANSFORM_H

#include "coexec/Check/Checker.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/RegionBuilder.h"
#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Schedule/Search/Search.h"

namespace coexec {

/// The code that a change is for.
struct Site {
  llvm::MachineFunction &MF;
  InstructionSet &Isa;
  const Analyses &Facts;
  const Settings &Asked;
  const Checker &Judge;
  Overruled Hints = Overruled::Nothing;
  Resources Stock = {}; ///< What stock's code needs, if a trial has shown it.
  bool AssumesRestrict = false; ///< As in Plan.
  /// Null if the change is for the whole function.
  const MachineRegion *Where = nullptr;
  IterationBoundary Boundary = {};
};

class Change {
public:
  virtual ~Change() = default;

  /// For what the proof leaves out: the author's hints and the conventions that
  /// a new order has to keep, and marks that the proof takes on trust.
  virtual std::optional<Violation> check(const Site &) const {
    return std::nullopt;
  }
  /// Keeps the site's analyses up to date.
  virtual void apply(const Site &At) const = 0;
  /// Adds what is particular to this change to its remark.
  virtual void describe(Remark &) const {}
  /// Whether the loop's body then holds parts of different iterations.
  virtual bool mixesIterations() const { return false; }
  /// Whether parts of different iterations then lie together outside the loop.
  virtual bool peelsIterations() const { return false; }
};

/// A region in the scheduler's terms, and how to search it.
struct RegionProblem {
  const RegionBuilder &Builder;
  const Region &Code;
  SearchOptions Options;
  /// How many of the function's regions come before it, by how much they run.
  size_t Rank = 0;
};

struct RegionProposal {
  Decision Choice;
  /// Null if the search found that a plain new order does best. It is made in
  /// a trial compile and applied again in the real one, so it must name
  /// instructions by their position in the region.
  std::shared_ptr<const Change> Edit;
};

struct TransformTraits {
  llvm::StringRef Name;  ///< For -coexec-skip-transforms.
  llvm::StringRef Label; ///< Completes "chose pre-RA and post-RA, ...".
  llvm::StringRef RemarkName = "LoopsReshaped";
  /// It may cost more than it gains, so the guard also tries without it. Only
  /// plans that search before allocation have it.
  bool Droppable = false;
  /// When proposeForScheduledLoop() is called.
  Stage ForScheduledLoops = Stage::AfterAllocation;
};

class Transform {
public:
  explicit Transform(const TransformTraits &Is) : Is(Is) {}
  virtual ~Transform() = default;

  const TransformTraits Is;

  bool isAllowed(const Settings &Asked) const {
    return !llvm::is_contained(Asked.SkippedTransforms, Is.Name);
  }
  /// Whether the function is safe to reorder only after this transformation.
  virtual bool isNeededBy(llvm::MachineFunction &) const { return false; }
  /// Whether a hint about speed may keep it from some part of the function.
  virtual bool isHeldBackByHint(llvm::MachineFunction &,
                                const llvm::LiveIntervals &,
                                const Settings &) const {
    return false;
  }

  /// Called once in each compile, before any region is scheduled.
  virtual std::unique_ptr<Change> proposeForFunction(const Site &) const {
    return nullptr;
  }
  /// Called for each region at each stage, until one transformation answers.
  virtual std::optional<RegionProposal>
  proposeForRegion(const Site &, const RegionProblem &) const {
    return std::nullopt;
  }
  /// Called for each matrix loop, once it has its order.
  virtual std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &, const RegionBuilder &) const {
    return nullptr;
  }
  /// Takes out what was only there for the pre-RA search.
  virtual void cleanUpBeforeAllocation(const Site &) const {}
};

const Transform &assemblyRegisters();
const Transform &barrierNarrowing();
const Transform &scalarLoads();
const Transform &branchFolding();
const Transform &innerLoopUnrolling();
const Transform &addressArithmetic();
const Transform &loopRotation();
const Transform &softwarePipelining();
const Transform &agprSteering();
const Transform &skipRemoval();
const Transform &entryWaits();

/// In the order in which they are consulted.
inline std::vector<const Transform *> allTransforms() {
  return {&assemblyRegisters(), &scalarLoads(),        &barrierNarrowing(),
          &branchFolding(),     &innerLoopUnrolling(), &addressArithmetic(),
          &loopRotation(),      &softwarePipelining(), &agprSteering(),
          &skipRemoval(),       &entryWaits()};
}

inline std::vector<const Transform *> allowedTransforms(const Settings &Asked) {
  std::vector<const Transform *> All = allTransforms();
  llvm::erase_if(All, [&](const Transform *T) { return !T->isAllowed(Asked); });
  return All;
}

/// The change that puts a region's instructions in the order \p Nodes.
std::shared_ptr<const Change> makeReordering(Order Nodes);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_TRANSFORM_H
