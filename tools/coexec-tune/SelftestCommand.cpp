#include "Options.h"

int coexec::tune::selftestCommand() { exitWithError("not written yet"); }
