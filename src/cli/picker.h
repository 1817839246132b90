/* -g and a bare -c: asks what to show, and saves the answers as a YAML file. */
#ifndef CLI_PICKER_H
#define CLI_PICKER_H

#include "gcmon.h"

/* It starts from the file `model`, or if that is NULL from the one at `path`, if there is one. */
bool picker_run(const char *path, const char *model, struct gcmon_error *error);

#endif
