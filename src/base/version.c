/* The library's version, which the build supplies. */
#include "gcmon/error.h"

const char *gcmon_version(void) {
    return GCMON_VERSION;
}
