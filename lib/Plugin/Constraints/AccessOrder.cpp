//===- AccessOrder.cpp - Accesses in the order that the author wrote ------===//

#include "coexec/Plugin/Constraints/AccessOrder.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace coexec {
namespace {

using Predecessors = std::vector<SmallVector<unsigned, 4>>;

/// The positions in \p Code of what has a place, in the order of the places.
std::vector<unsigned> positionsByPlace(
    Instructions Code,
    function_ref<std::optional<unsigned>(const MachineInstr &)> PlaceOf) {
  std::vector<std::pair<unsigned, unsigned>> Numbered;
  for (const auto [Position, MI] : enumerate(Code))
    if (const std::optional<unsigned> Place = PlaceOf(*MI))
      Numbered.emplace_back(*Place, Position);
  sort(Numbered);
  const auto Positions = make_second_range(Numbered);
  return {Positions.begin(), Positions.end()};
}

/// The model's instructions have no operands for EXEC and MODE, which nearly
/// all of them read.
void addControlDependences(ArrayRef<MachineInstr *> Code,
                           const InstructionSet &Isa, Predecessors &Before) {
  struct Users {
    std::optional<unsigned> Writer;
    SmallVector<unsigned> Readers;
  };
  SmallDenseMap<Register, Users> Of;
  for (const auto [Position, MI] : enumerate(Code)) {
    for (const MachineOperand &MO : MI->operands()) {
      if (!MO.isReg() || !MO.getReg().isPhysical() ||
          !Isa.isControl(MO.getReg()))
        continue;
      Users &Last = Of[MO.getReg()];
      if (Last.Writer)
        Before[Position].push_back(*Last.Writer);
      if (MO.isUse())
        Last.Readers.push_back(Position);
      else
        append_range(Before[Position],
                     std::exchange(Last, {Position, {}}).Readers);
    }
  }
}

/// What each of \p Code must follow: its registers' other users as they stand,
/// and other accesses as the source has them.
Predecessors findPredecessors(ArrayRef<MachineInstr *> Code,
                              ArrayRef<unsigned> Accesses,
                              const RegionBuilder &Builder) {
  Translator Translate(Builder.Isa, *Code.front()->getMF());
  const auto Described = map_to_vector<0>(
      Code, [&](const MachineInstr *MI) { return Translate.translate(*MI); });
  Predecessors Found(Code.size());
  for (const Dependence &D : findDependences(Described, /*IsLoop=*/false))
    Found[D.To].push_back(D.From);
  addControlDependences(Code, Builder.Isa, Found);

  Region Source;
  std::vector<MachineInstr *> Members;
  for (const unsigned Position : Accesses) {
    Source.Code.push_back(Described[Position]);
    Members.push_back(Code[Position]);
  }
  Source.Code.emplace_back();
  Members.push_back(nullptr);
  Builder.constrain(Source, Members, {});
  for (const auto [From, To] : Source.Constraints)
    Found[Accesses[To]].push_back(Accesses[From]);
  return Found;
}

/// \p Code in its own order, but with whatever an instruction must follow
/// lifted to just before it.
std::vector<MachineInstr *> liftPredecessors(ArrayRef<MachineInstr *> Code,
                                             Predecessors Before) {
  std::vector<MachineInstr *> Order;
  BitVector IsSeen(Code.size());
  for (SmallVector<unsigned, 4> &List : Before)
    sort(List, std::greater<>());
  SmallVector<unsigned> Open;
  for (const unsigned Next : seq(static_cast<unsigned>(Code.size()))) {
    const auto Visit = [&](unsigned Position) {
      if (!IsSeen[Position])
        Open.push_back(Position);
      IsSeen.set(Position);
    };
    for (Visit(Next); !Open.empty();) {
      if (SmallVector<unsigned, 4> &Left = Before[Open.back()]; !Left.empty())
        Visit(Left.pop_back_val());
      else
        Order.push_back(Code[Open.pop_back_val()]);
    }
  }
  return Order;
}

} // namespace

bool restoreSourceOrder(const RegionBuilder &Builder, const Checker &Judge,
                        MachineFunction &MF) {
  bool Changed = false;
  for (MachineBasicBlock &MBB : MF) {
    std::vector<MachineInstr *> Code =
        MachineRegion{{&MBB}, false, 0, false, {}}.instructions();
    Code.pop_back(); // The null that ends a block.
    const std::vector<unsigned> Accesses = positionsByPlace(Code, placeOf);
    if (is_sorted(Accesses))
      continue;
    const std::vector<MachineInstr *> Wanted =
        liftPredecessors(Code, findPredecessors(Code, Accesses, Builder));
    if (const std::optional<Violation> Found = Judge.checkRestoring(
            Code, Wanted,
            map_to_vector(Accesses, [&](unsigned At) { return Code[At]; }))) {
      fail(MF.getFunction(),
           "the source's order cannot be restored, since " + Found->describe());
      break;
    }
    if (Wanted == Code)
      continue;
    reorder(MBB, Wanted, Builder.Facts.Intervals);
    Changed = true;
  }
  return Changed;
}

PinnedStores::PinnedStores(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      if (!MI.mayStore() || MI.memoperands_empty())
        continue;
      Hidden.emplace_back(&MI, MI.memoperands());
      MI.dropMemRefs(MF);
    }
  }
}

PinnedStores::~PinnedStores() {
  for (const auto &[MI, Places] : Hidden)
    MI->setMemRefs(*MI->getMF(), Places);
}

AccessPlaces placesOfAccesses(const MachineFunction &MF) {
  AccessPlaces Places;
  for (const MachineInstr &MI : instructionsOf(MF))
    if (const std::optional<unsigned> Number = placeOf(MI))
      Places.try_emplace(*Number, Places.size());
  return Places;
}

std::optional<Violation> checkAccessOrder(const MachineFunction &MF,
                                          const AccessPlaces &Stock,
                                          AAResults &AA) {
  const auto PlaceInStock = [&](const MachineInstr &MI) {
    const auto Place = Stock.find(placeOf(MI).value_or(0));
    return Place == Stock.end() ? std::nullopt : std::optional(Place->second);
  };
  for (const MachineBasicBlock &MBB : MF) {
    const auto Ours = to_vector(make_pointer_range(MBB.instrs()));
    const auto NewPosition = positionsByPlace(Ours, PlaceInStock);
    const auto Theirs =
        map_to_vector(NewPosition, [&](unsigned At) { return Ours[At]; });
    if (auto Found = checkMemory({Theirs, Ours, NewPosition}, AA, {}))
      return Found;
  }
  return std::nullopt;
}

} // namespace coexec
