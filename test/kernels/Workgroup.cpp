//===- Workgroup.cpp - GPU threads on the host ----------------------------===//

#include "Workgroup.h"
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <ucontext.h>
#include <vector>

// The linker defines these around the section.
extern char LdsBegin[] asm("__start_emulated_lds");
extern char LdsEnd[] asm("__stop_emulated_lds");

namespace emulated {
namespace {

constexpr size_t StackBytes = 128 * 1024;

enum class Stop { AtInstruction, AtBarrier, Finished };

struct Thread {
  std::unique_ptr<char[]> Stack{new char[StackBytes]};
  ucontext_t Context;
  Position Where;
  Stop Stopped;
  WaveInstruction Instruction;
  void *Registers;
};

ucontext_t Dispatcher;
Thread *Running;
const std::function<void()> *RunningKernel;

void require(bool Condition, const char *Complaint) {
  if (Condition)
    return;
  std::fprintf(stderr, "emulated kernel: %s\n", Complaint);
  std::abort();
}

void suspend(Stop Reason, WaveInstruction Instruction = nullptr) {
  Running->Stopped = Reason;
  Running->Instruction = Instruction;
  swapcontext(&Running->Context, &Dispatcher);
}

void threadMain() {
  (*RunningKernel)();
  suspend(Stop::Finished);
}

void restart(Thread &T, Position Where) {
  T.Where = Where;
  getcontext(&T.Context);
  T.Context.uc_stack.ss_sp = T.Stack.get();
  T.Context.uc_stack.ss_size = StackBytes;
  T.Context.uc_link = nullptr;
  makecontext(&T.Context, threadMain, 0);
}

std::vector<unsigned> inOrder(unsigned Count, Order Turns) {
  std::vector<unsigned> Indices(Count);
  std::iota(Indices.begin(), Indices.end(), 0);
  if (Turns == Order::Descending)
    std::ranges::reverse(Indices);
  return Indices;
}

/// Runs \p Wave to its next barrier, or to its end.
Stop advance(std::span<Thread> Wave) {
  const Thread &First = Wave.front();
  std::vector<void *> Registers;
  while (true) {
    Registers.clear();
    for (Thread &Lane : Wave) {
      Running = &Lane;
      swapcontext(&Dispatcher, &Lane.Context);
      require(Lane.Stopped == First.Stopped &&
                  Lane.Instruction == First.Instruction,
              "the lanes of a wave diverged");
      Registers.push_back(Lane.Registers);
    }
    if (First.Stopped != Stop::AtInstruction)
      return First.Stopped;
    First.Instruction(Registers);
  }
}

void runWorkgroup(std::span<Thread> Threads, const Launch &Shape) {
  // All ones is a NaN in f16, f32 and OCP fp8.
  std::fill(LdsBegin, LdsEnd, '\xff');

  const unsigned Waves = Shape.Threads / Shape.WaveSize;
  unsigned Finished = 0;
  while (Finished == 0)
    for (unsigned Wave : inOrder(Waves, Shape.Turns))
      Finished += advance(Threads.subspan(Wave * Shape.WaveSize,
                                          Shape.WaveSize)) == Stop::Finished;
  require(Finished == Waves, "some waves skipped a barrier");
}

} // namespace

void run(const Launch &Shape, const std::function<void()> &Kernel) {
  require(Shape.Threads % Shape.WaveSize == 0, "a wave is not full");
  RunningKernel = &Kernel;
  std::vector<Thread> Threads(Shape.Threads);
  for (unsigned Group : inOrder(Shape.GridX * Shape.GridY, Shape.Turns)) {
    for (unsigned Id = 0; Id < Shape.Threads; ++Id)
      restart(Threads[Id], {Group % Shape.GridX, Group / Shape.GridX, Id});
    runWorkgroup(Threads, Shape);
  }
}

Position position() { return Running->Where; }

void waitForWorkgroup() { suspend(Stop::AtBarrier); }

void executeAcrossWave(WaveInstruction Instruction, void *Registers) {
  Running->Registers = Registers;
  suspend(Stop::AtInstruction, Instruction);
}

} // namespace emulated
