//===- Date.h - Timestamps --------------------------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_DATE_H
#define COEXEC_SUPPORT_SYSTEM_DATE_H

#include <string>

namespace coexec {

/// The present time in UTC, such as "2026-01-31T23:59:59.000123Z". The width is
/// fixed, so that dates sort as strings.
std::string currentDate();

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_DATE_H
