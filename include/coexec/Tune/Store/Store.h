//===- Store.h - Results in SQLite ------------------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_STORE_STORE_H
#define COEXEC_TUNE_STORE_STORE_H

#include "coexec/Tune/Store/Records.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <mutex>

struct sqlite3; // NOLINT(readability-identifier-naming)

namespace coexec::tune {

/// Threads may share a Store, and processes may share its file.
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

  /// Adds all the records or none. They are on disk when it returns.
  llvm::Error add(const Records &New);

  /// These three return the oldest first.
  llvm::Expected<std::vector<Result>> findByKey(llvm::StringRef Key);
  llvm::Expected<std::vector<Result>> findSince(llvm::StringRef Date);
  llvm::Expected<std::vector<Run>> runs();
  /// Only this migrates what it returns, which is then not to be stored.
  llvm::Expected<std::vector<Result>> resultsOf(const Run &R);
  /// In an order that depends only on the records.
  llvm::Expected<Records> everything();

private:
  using RowReader = llvm::function_ref<llvm::Error(llvm::StringRef First,
                                                   llvm::StringRef Second)>;

  llvm::Error storeError(const llvm::Twine &Reason) const;
  llvm::Error execute(llvm::StringRef Sql,
                      llvm::ArrayRef<llvm::StringRef> Values = {},
                      RowReader Read = nullptr);
  llvm::Expected<std::string> queryValue(llvm::StringRef Sql);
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

#endif // COEXEC_TUNE_STORE_STORE_H
