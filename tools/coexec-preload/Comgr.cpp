//===- Comgr.cpp - Our code in place of comgr's ---------------------------===//
//
// hipRTC has comgr compile the source, or linked bitcode, to one object. It
// then links that, and reads the lowered names from the result. Between those
// steps we need no linker, and keep no state for a program.
//
// The same compile with -emit-llvm gives the IR of exactly that object, which
// hipRTC's own way to bitcode, -fgpu-rdc, does not.
//
// comgr 3 has renumbered the actions and the languages of comgr 2, so a compile
// is known by the kinds of its data. Those have kept their numbers.
//
//===----------------------------------------------------------------------===//

#include "Preload.h"
#include <cstring>
#include <pthread.h>

namespace coexec::preload {
namespace {

// From amd_comgr.h.
constexpr Status Success = 0;
constexpr int NoLanguage = 0;
enum DataKind : int { Source = 1, Bitcode = 6, Relocatable = 7 };

/// We add flags to the caller's action for a moment, and its other threads may
/// share that action. comgr runs one action at a time in any case.
pthread_rwlock_t Actions = PTHREAD_RWLOCK_INITIALIZER;

class Comgr {
public:
  /// False if the library of \p Real lacks a function.
  bool load(DoAction Real) {
    Run = Real;
    const auto Find = [&]<typename F>(F &Function, const char *Name) {
      Function = reinterpret_cast<F>(
          findBeside(reinterpret_cast<const void *>(Real), Name));
      return Function != nullptr;
    };
    return Find(CountData, "amd_comgr_action_data_count") &&
           Find(TakeData, "amd_comgr_action_data_get_data") &&
           Find(ReleaseData, "amd_comgr_release_data") &&
           Find(GetData, "amd_comgr_get_data") &&
           Find(GetName, "amd_comgr_get_data_name") &&
           Find(SetData, "amd_comgr_set_data") &&
           Find(CreateSet, "amd_comgr_create_data_set") &&
           Find(DestroySet, "amd_comgr_destroy_data_set") &&
           Find(GetLanguage, "amd_comgr_action_info_get_language") &&
           Find(CountFlags, "amd_comgr_action_info_get_option_list_count") &&
           Find(GetFlag, "amd_comgr_action_info_get_option_list_item") &&
           Find(SetFlags, "amd_comgr_action_info_set_option_list");
  }

  size_t count(Handle Set, DataKind Kind) const {
    size_t Count = 0;
    return CountData(Set, Kind, &Count) == Success ? Count : 0;
  }

  /// Assembly is a source too, but has no language.
  bool hasLanguage(Handle Info) const {
    int Language = NoLanguage;
    return GetLanguage(Info, &Language) == Success && Language != NoLanguage;
  }

  bool readName(Handle Set, DataKind Kind, Bytes &Name) const {
    return withData(Set, Kind,
                    [&](Handle Data) { return read(Name, GetName, Data); });
  }

  bool readObject(Handle Set, Bytes &Object) const {
    return withData(Set, Relocatable,
                    [&](Handle Data) { return read(Object, GetData, Data); });
  }

  bool writeObject(Handle Set, const char *Object, size_t Size) const {
    return withData(Set, Relocatable, [&](Handle Data) {
      return SetData(Data, Size, Object) == Success;
    });
  }

  /// Runs an action again, with the flags from \p Flags to \p End added.
  bool runWith(const char *Flags, const char *End, int Kind, Handle Info,
               Handle Inputs, Bytes &Output) const {
    size_t Given = 0;
    if (CountFlags(Info, &Given) != Success)
      return false;
    const Array<char *> All(Given + (End - Flags));
    size_t Count = 0;
    for (Bytes Flag; All && Count < Given && read(Flag, GetFlag, Info, Count) &&
                     (All[Count] = strdup(Flag.data()));)
      ++Count;
    const size_t Copied = Count;
    Handle Outputs = 0;
    bool Ran = All && Copied == Given && CreateSet(&Outputs) == Success;
    if (Ran) {
      for (; Flags < End; Flags += strlen(Flags) + 1)
        All[Count++] = const_cast<char *>(Flags);
      Ran = SetFlags(Info, All.data(), Count) == Success &&
            Run(Kind, Info, Inputs, Outputs) == Success &&
            readObject(Outputs, Output);
      SetFlags(Info, All.data(), Given);
      DestroySet(Outputs);
    }
    for (size_t I = 0; I < Copied; ++I)
      free(All[I]);
    return Ran;
  }

private:
  /// Each getter gives the size if it has no buffer to fill.
  static bool read(Bytes &To, auto Get, auto... From) {
    size_t Size = 0;
    return Get(From..., &Size, nullptr) == Success && To.reset(Size) &&
           Get(From..., &Size, To.data()) == Success;
  }

  bool withData(Handle Set, DataKind Kind, auto Use) const {
    Handle Data = 0;
    if (TakeData(Set, Kind, 0, &Data) != Success)
      return false;
    const bool Result = Use(Data);
    ReleaseData(Data);
    return Result;
  }

  DoAction Run = nullptr;
  Status (*CountData)(Handle, DataKind, size_t *) = nullptr;
  Status (*TakeData)(Handle, DataKind, size_t, Handle *) = nullptr;
  Status (*ReleaseData)(Handle) = nullptr;
  Status (*GetData)(Handle, size_t *, char *) = nullptr;
  Status (*GetName)(Handle, size_t *, char *) = nullptr;
  Status (*SetData)(Handle, size_t, const char *) = nullptr;
  Status (*CreateSet)(Handle *) = nullptr;
  Status (*DestroySet)(Handle) = nullptr;
  Status (*GetLanguage)(Handle, int *) = nullptr;
  Status (*CountFlags)(Handle, size_t *) = nullptr;
  Status (*GetFlag)(Handle, size_t, size_t *, char *) = nullptr;
  Status (*SetFlags)(Handle, const char *const *, size_t) = nullptr;
};

/// HIP compiles its own copy kernels as each program starts.
bool isRuntimesOwn(const Bytes &Object) {
  constexpr char Prefix[] = "__amd_rocclr_";
  return memmem(Object.data(), Object.size(), Prefix, sizeof Prefix - 1);
}

void improve(const char *Launcher, const Comgr &Library, int Kind, Handle Info,
             Handle Inputs, Handle Outputs) {
  const size_t Sources = Library.count(Inputs, Source);
  Bytes Name, Object;
  if (Sources + Library.count(Inputs, Bitcode) != 1 ||
      (Sources != 0 && !Library.hasLanguage(Info)) ||
      Library.count(Outputs, Relocatable) != 1 ||
      !Library.readName(Inputs, Sources != 0 ? Source : Bitcode, Name) ||
      !Library.readObject(Outputs, Object) || isRuntimesOwn(Object))
    return;
  const Helper Judge(Launcher);
  if (!Judge.send(Name) || !Judge.send(Object))
    return;
  for (Bytes Message; Judge.receive(Message) && Message.size() != 0;) {
    const char *Rest = Message.data() + 1;
    const size_t Size = Message.size() - 1;
    if (Message[0] == GivesObject) {
      Library.writeObject(Outputs, Rest, Size);
      return;
    }
    Bytes Ir;
    pthread_rwlock_wrlock(&Actions);
    if (!Library.runWith(Rest, Rest + Size, Kind, Info, Inputs, Ir))
      Ir.reset(0);
    pthread_rwlock_unlock(&Actions);
    Judge.send(Ir);
  }
}

} // namespace

Status doAction(DoAction Real, int Kind, Handle Info, Handle Inputs,
                Handle Outputs) {
  const char *Launcher = launcher();
  Comgr Library;
  // An object that was there before is not this action's.
  const bool Watches = Launcher && Library.load(Real) &&
                       Library.count(Outputs, Relocatable) == 0;
  pthread_rwlock_rdlock(&Actions);
  const Status Result = Real(Kind, Info, Inputs, Outputs);
  pthread_rwlock_unlock(&Actions);
  if (Watches && Result == Success)
    improve(Launcher, Library, Kind, Info, Inputs, Outputs);
  return Result;
}

} // namespace coexec::preload
