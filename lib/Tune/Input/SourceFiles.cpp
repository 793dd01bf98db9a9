//===- SourceFiles.cpp - Finds the sources under some paths ---------------===//

#include "coexec/Tune/Input/SourceFiles.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <filesystem>

using namespace llvm;

namespace coexec::tune {
namespace {

/// It is far above real use, and makes a wrong path fail quickly.
constexpr size_t MaxFiles = 100000;
constexpr StringRef SourceKinds = ".hip, .cu, .cpp, .ll or .bc";

/// Maps each path to whether the user named it.
using NamedFiles = std::map<std::string, bool>;

bool isCxx(StringRef Path) {
  return is_contained({".cpp", ".cc", ".cxx"}, extensionOf(Path));
}

bool isSource(StringRef Path) {
  return isIrFile(Path) || isCxx(Path) ||
         is_contained({".hip", ".cu"}, extensionOf(Path));
}

std::string removeDots(StringRef Path) {
  SmallString<256> Short(Path);
  sys::path::remove_dots(Short);
  return std::string(Short);
}

/// Relative to the working directory if it lies under that.
std::string shortened(const std::string &Absolute) {
  const std::string Relative =
      std::filesystem::path(Absolute).lexically_relative(absolutePath("."));
  return Relative.empty() || Relative.starts_with("..") ? Absolute : Relative;
}

/// Most C++ files are for the host, so one counts only if it has a launch file.
Error searchDirectory(StringRef Path, NamedFiles &Found) {
  std::error_code Failure;
  bool Any = false;
  for (sys::fs::recursive_directory_iterator
           At(Path, Failure, /*follow_symlinks=*/false),
       End;
       At != End && !Failure && Found.size() <= MaxFiles;
       At.increment(Failure)) {
    const StringRef File = At->path();
    if (sys::path::filename(File).starts_with(".")) {
      At.no_push();
    } else if (isSource(File) && sys::fs::is_regular_file(File) &&
               (!isCxx(File) || !launchFileOf(File).empty())) {
      Found.try_emplace(removeDots(File), false);
      Any = true;
    }
  }
  if (Failure)
    return createFileError(Path, Failure);
  if (Found.size() > MaxFiles)
    return createStringError("the limit is " + Twine(MaxFiles) + " files");
  if (!Any)
    return createStringError("'" + Path + "' holds no .hip, .cu, .ll or .bc " +
                             "file, and no " + DatabaseName);
  return Error::success();
}

Error collect(StringRef Path, NamedFiles &Found) {
  if (sys::fs::is_directory(Path))
    return searchDirectory(Path, Found);
  if (const auto Missing = sys::fs::access(Path, sys::fs::AccessMode::Exist))
    return createFileError(Path, Missing);
  if (!isSource(Path))
    return createStringError("'" + Path + "' is not " + SourceKinds +
                             ", nor a " + DatabaseName);
  Found[removeDots(Path)] = true;
  return Error::success();
}

/// Editors want a link to the database among the sources, which does not make
/// that directory a build folder.
bool isProject(const std::string &Path) {
  if (!sys::fs::is_directory(Path))
    return extensionOf(Path) == ".json";
  const std::string Database = (Path + "/" + DatabaseName).str();
  if (!sys::fs::exists(Database))
    return sys::fs::exists(Path + "/CMakeCache.txt");
  NamedFiles Sources;
  return !sys::fs::is_symlink_file(Database) ||
         errorToBool(searchDirectory(Path, Sources));
}

Expected<std::vector<ProjectCommand>> readProject(const std::string &Path) {
  if (!sys::fs::is_directory(Path))
    return readCompileDatabase(Path);
  const std::string Database = removeDots((Path + "/" + DatabaseName).str());
  if (!sys::fs::exists(Database))
    return createStringError("'" + Path + "' has no " + DatabaseName +
                             "; CMake writes one if it is configured with "
                             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  return readCompileDatabase(Database);
}

Error addWithCommands(const NamedFiles &Found, const std::string &Project,
                      std::vector<SourceFile> &All) {
  Expected<std::vector<ProjectCommand>> Commands = readProject(Project);
  if (!Commands)
    return Commands.takeError();
  std::multimap<std::string, const ProjectCommand *> BySource;
  for (const ProjectCommand &Command : *Commands)
    BySource.emplace(realPath(Command.Source), &Command);
  for (const auto &[Path, WasNamed] : Found) {
    const auto Own = make_range(BySource.equal_range(realPath(Path)));
    if (Own.empty() && WasNamed)
      return createStringError("'" + Twine(Project) + "' does not compile '" +
                               Path + "' as HIP");
    for (const ProjectCommand *Command : make_second_range(Own))
      All.push_back({Path, WasNamed, *Command});
  }
  return Error::success();
}

} // namespace

bool isIrFile(StringRef Path) {
  return is_contained({".ll", ".bc"}, extensionOf(Path));
}

std::string launchFileOf(StringRef Source) {
  for (const StringRef Extension : {"yaml", "yml"}) {
    SmallString<256> Path(Source);
    sys::path::replace_extension(Path, Extension);
    if (sys::fs::exists(Path))
      return std::string(Path);
  }
  return "";
}

Expected<std::vector<SourceFile>> findSources(ArrayRef<std::string> Paths,
                                              StringRef Project) {
  std::vector<SourceFile> All;
  NamedFiles Found;
  for (const std::string &Path : Paths) {
    std::vector<ProjectCommand> Commands;
    if (Error E = isProject(Path) ? readProject(Path).moveInto(Commands)
                                  : collect(Path, Found))
      return E;
    for (const ProjectCommand &Command : Commands)
      All.push_back({shortened(Command.Source), false, Command});
  }
  if (Project.empty())
    for (const auto &[Path, WasNamed] : Found)
      All.push_back({Path, WasNamed});
  else if (Error E = addWithCommands(Found, Project.str(), All))
    return E;
  // A project's commands for one source keep their order.
  std::multimap<std::string, SourceFile> ByPath;
  for (const SourceFile &Source : All)
    ByPath.emplace(Source.Path, Source);
  const auto Sorted = make_second_range(ByPath);
  return std::vector<SourceFile>(Sorted.begin(), Sorted.end());
}

} // namespace coexec::tune
