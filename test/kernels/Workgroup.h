//===- Workgroup.h - GPU threads on the host --------------------*- C++ -*-===//
//
/// \file
/// Runs a kernel with one coroutine for each thread. A wave runs alone from one
/// barrier to the next, which is the widest skew that a GPU allows, so a
/// missing barrier gives wrong numbers on every run.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_KERNELS_WORKGROUP_H
#define COEXEC_TEST_KERNELS_WORKGROUP_H

#include <functional>
#include <span>

/// Declares a variable in LDS. Each workgroup finds it full of NaNs.
#define EMULATED_LDS __attribute__((section("emulated_lds"))) static

namespace emulated {

/// The order in which workgroups run, and the waves within each.
enum class Order { Ascending, Descending };

struct Launch {
  unsigned GridX, GridY;
  unsigned Threads, WaveSize;
  Order Turns;
};

/// Calls \p Kernel on every thread. Aborts if the lanes of a wave diverge at a
/// wave instruction, or the waves of a workgroup at a barrier.
void run(const Launch &Shape, const std::function<void()> &Kernel);

// The rest is for the running kernel.

struct Position {
  unsigned WorkgroupX, WorkgroupY, Thread;
};
Position position();

void waitForWorkgroup();

/// Reads and updates the registers of a wave, given one pointer for each lane.
using WaveInstruction = void (*)(std::span<void *const> Lanes);

/// Returns once every lane has offered its \p Registers to \p Instruction, and
/// that has run once for them all.
void executeAcrossWave(WaveInstruction Instruction, void *Registers);

} // namespace emulated

#endif // COEXEC_TEST_KERNELS_WORKGROUP_H
