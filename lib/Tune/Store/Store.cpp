//===- Store.cpp - Results in SQLite --------------------------------------===//
//
// It keeps SQLite's rollback journal, since a write-ahead log does not work on
// the network file systems that clusters have.
//
//===----------------------------------------------------------------------===//

#include "coexec/Tune/Store/Store.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Store/Migration.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <sqlite3.h>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef ApplicationId = "1131365752"; // "CoEx"
constexpr unsigned SchemaVersion = 1;
/// How long to wait for a lock. Another process may be loading a large dump.
constexpr int BusyMilliseconds = 600'000;

StringRef columnOf(sqlite3_stmt *Row, int Index) {
  const auto *Text = sqlite3_column_text(Row, Index);
  return {reinterpret_cast<const char *>(Text),
          static_cast<size_t>(sqlite3_column_bytes(Row, Index))};
}

} // namespace

Store::~Store() { sqlite3_close(Database); }

Error Store::storeError(const Twine &Reason) const {
  return createStringError("the store '" + Path + "' " + Reason);
}

Error Store::execute(StringRef Sql, ArrayRef<StringRef> Values,
                     RowReader Read) {
  const std::scoped_lock Held(Lock);
  sqlite3_stmt *Statement = nullptr;
  int Status =
      sqlite3_prepare_v2(Database, Sql.data(), Sql.size(), &Statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)> Owner(
      Statement, sqlite3_finalize);
  for (const auto [Index, Value] : enumerate(Values))
    if (Status == SQLITE_OK)
      Status = sqlite3_bind_text(Statement, Index + 1, Value.data(),
                                 Value.size(), SQLITE_STATIC);
  while (Status == SQLITE_OK || Status == SQLITE_ROW) {
    Status = sqlite3_step(Statement);
    if (Status == SQLITE_ROW && Read)
      if (Error E = Read(columnOf(Statement, 0), columnOf(Statement, 1)))
        return E;
  }
  if (Status == SQLITE_DONE)
    return Error::success();
  const bool Damaged = Status == SQLITE_CORRUPT || Status == SQLITE_NOTADB;
  return storeError(Twine(Damaged ? "is damaged: " : "cannot be used: ") +
                    sqlite3_errmsg(Database));
}

Expected<std::string> Store::queryValue(StringRef Sql) {
  std::string Value;
  if (Error E = execute(Sql, {}, [&](StringRef First, StringRef) {
        Value = First;
        return Error::success();
      }))
    return std::move(E);
  return Value;
}

Error Store::transact(StringRef Begin, function_ref<Error()> Body) {
  const std::scoped_lock Held(Lock);
  if (Error E = execute(Begin))
    return E;
  Error Failure = Body();
  if (!Failure)
    Failure = execute("COMMIT");
  if (!sqlite3_get_autocommit(Database))
    consumeError(execute("ROLLBACK"));
  return Failure;
}

template <typename T>
Error Store::select(StringRef Sql, ArrayRef<StringRef> Values,
                    std::vector<T> &Found) {
  return execute(Sql, Values, [&](StringRef Id, StringRef Text) -> Error {
    if (Error Failure =
            decodeJsonText<T>(Text, "record").moveInto(Found.emplace_back()))
      return storeError("has a bad record " + Id + ": " +
                        toString(std::move(Failure)));
    return Error::success();
  });
}

Error Store::verify(bool &IsEmpty) {
  std::string Id, Version, Tables, Integrity;
  for (const auto &[Sql, Value] :
       {std::pair{"PRAGMA application_id", &Id},
        {"PRAGMA user_version", &Version},
        {"SELECT count(*) FROM sqlite_master", &Tables},
        {"PRAGMA integrity_check(1)", &Integrity}})
    if (Error E = queryValue(Sql).moveInto(*Value))
      return E;
  IsEmpty = Id == "0" && Tables == "0";
  if (IsEmpty)
    return Error::success();
  if (Id != ApplicationId)
    return storeError("is another program's database");
  if (Version != utostr(SchemaVersion))
    return storeError("has version " + Version + ", from a newer release; " +
                      "this one reads up to " + Twine(SchemaVersion));
  if (Integrity != "ok")
    return storeError("is damaged: " + Integrity);
  // SQLite does not notice damage inside a value.
  return execute(
      "SELECT id, record FROM results UNION ALL SELECT id, record FROM runs",
      {}, [&](StringRef Digest, StringRef Record) {
        return digestOf(Record) == Digest ? Error::success()
                                          : storeError("is damaged: record " +
                                                       Digest + " has changed");
      });
}

Error Store::createTables() {
  const std::string Script =
      "CREATE TABLE IF NOT EXISTS results (id TEXT PRIMARY KEY, "
      "problem TEXT NOT NULL, date TEXT NOT NULL, record TEXT NOT NULL);"
      "CREATE INDEX IF NOT EXISTS by_problem ON results (problem);"
      "CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, "
      "date TEXT NOT NULL, record TEXT NOT NULL);"
      "PRAGMA application_id = " +
      ApplicationId.str() + "; PRAGMA user_version = " + utostr(SchemaVersion);
  for (const StringRef Sql : split(Script, ';'))
    if (Error E = execute(Sql))
      return E;
  return Error::success();
}

Expected<std::unique_ptr<Store>> Store::open(StringRef Path, IfMissing Policy) {
  auto S = std::make_unique<Store>(Path);
  if (Policy == IfMissing::Fail && !sys::fs::exists(Path))
    return S->storeError("does not exist");
  // SQLite gives some relative names, such as ":memory:", a special meaning.
  if (sqlite3_open(absolutePath(Path).c_str(), &S->Database) != SQLITE_OK)
    return S->storeError(Twine("cannot be opened: ") +
                         std::strerror(sqlite3_system_errno(S->Database)));
  sqlite3_busy_timeout(S->Database, BusyMilliseconds);
  bool IsEmpty = false;
  if (Error E = S->transact("BEGIN", [&] { return S->verify(IsEmpty); }))
    return std::move(E);
  // SQLite takes a file of one byte for an empty one.
  if (uint64_t Bytes = 0;
      IsEmpty && !sys::fs::file_size(Path, Bytes) && Bytes == 1)
    return S->storeError("is damaged: file is not a database");
  if (IsEmpty)
    if (Error E =
            S->transact("BEGIN IMMEDIATE", [&] { return S->createTables(); }))
      return std::move(E);
  return S;
}

bool Store::isStore(StringRef Path) {
  constexpr StringRef Magic = "SQLite format 3";
  if (!sys::fs::is_regular_file(Path))
    return false; // Reading a pipe would use it up.
  const auto Start = MemoryBuffer::getFileSlice(Path, Magic.size(), 0);
  return Start && (*Start)->getBuffer() == Magic;
}

Error Store::add(const Records &New) {
  return transact("BEGIN IMMEDIATE", [&]() -> Error {
    for (const Result &R : New.Results) {
      const std::string Text = toJsonText(R);
      if (Error E = execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?)",
                            {digestOf(Text), R.Key, R.Date, Text}))
        return E;
    }
    for (const Run &R : New.Runs) {
      const std::string Text = toJsonText(R);
      if (Error E = execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?)",
                            {digestOf(Text), R.Date, Text}))
        return E;
    }
    return Error::success();
  });
}

Expected<std::vector<Result>> Store::findByKey(StringRef Key) {
  std::vector<Result> Found;
  if (Error E = select(
          "SELECT id, record FROM results WHERE problem = ? ORDER BY date, id",
          Key, Found))
    return std::move(E);
  return Found;
}

Expected<std::vector<Result>> Store::findSince(StringRef Date) {
  std::vector<Result> Found;
  if (Error E = select(
          "SELECT id, record FROM results WHERE date > ? ORDER BY date, id",
          Date, Found))
    return std::move(E);
  return Found;
}

Expected<std::vector<Run>> Store::runs() {
  std::vector<Run> Found;
  if (Error E =
          select("SELECT id, record FROM runs ORDER BY date, id", {}, Found))
    return std::move(E);
  return Found;
}

Expected<std::vector<Result>> Store::resultsOf(const Run &R) {
  std::vector<Result> Found;
  if (Error E = transact("BEGIN", [&]() -> Error {
        for (const StringRef Id : R.Results)
          if (Error E = select("SELECT id, record FROM results WHERE id = ?",
                               Id, Found))
            return E;
        return Error::success();
      }))
    return std::move(E);
  if (Found.size() != R.Results.size())
    return storeError("lacks results of the run '" + R.label() + "'");
  migrate(Found);
  return Found;
}

Expected<Records> Store::everything() {
  Records All;
  if (Error E = transact("BEGIN", [&]() -> Error {
        if (Error E = runs().moveInto(All.Runs))
          return E;
        return select(
            "SELECT id, record FROM results ORDER BY problem, date, id", {},
            All.Results);
      }))
    return std::move(E);
  return All;
}

} // namespace coexec::tune
