//===- Store.h - Results in SQLite ------------------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_STORE_H
#define COEXEC_TUNE_STORE_H

#include "coexec/Tune/Result.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <mutex>

struct sqlite3; // NOLINT(readability-identifier-naming)

namespace coexec::tune {

std::string idOf(const Result &R);

/// Threads and processes may share one.
class Store {
public:
  enum class IfMissing { Create, Fail };

  /// Refuses a damaged, foreign or newer file without writing to it.
  static llvm::Expected<std::unique_ptr<Store>> open(llvm::StringRef Path,
                                                     IfMissing Policy);
  static bool isStore(llvm::StringRef Path);

  explicit Store(llvm::StringRef Path) : Path(Path) {}
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;
  ~Store();

  /// All of them or none, and on disk by the time that it returns.
  llvm::Error add(const Records &New);

  /// Oldest first.
  llvm::Expected<std::vector<Result>> answersTo(llvm::StringRef Problem);
  llvm::Expected<std::vector<Run>> runs();
  llvm::Expected<std::vector<Result>> resultsOf(const Run &R);
  /// In an order that depends only on the records.
  llvm::Expected<Records> everything();

private:
  using RowReader = llvm::function_ref<llvm::Error(llvm::StringRef First,
                                                   llvm::StringRef Second)>;

  llvm::Error refuse(const llvm::Twine &Reason) const;
  llvm::Error execute(llvm::StringRef Sql,
                      llvm::ArrayRef<llvm::StringRef> Values = {},
                      RowReader Read = nullptr);
  llvm::Expected<std::string> ask(llvm::StringRef Sql);
  llvm::Error transact(llvm::StringRef Begin,
                       llvm::function_ref<llvm::Error()> Body);
  template <typename T>
  llvm::Error select(llvm::StringRef Sql,
                     llvm::ArrayRef<llvm::StringRef> Values,
                     std::vector<T> &Found);
  llvm::Error verify(bool &IsEmpty);
  llvm::Error createTables();

  std::string Path;
  sqlite3 *Database = nullptr;
  std::recursive_mutex Lock;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_STORE_H
