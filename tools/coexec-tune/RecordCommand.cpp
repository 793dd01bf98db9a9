#include "Options.h"

int coexec::tune::recordCommand() { exitWithError("not written yet"); }
