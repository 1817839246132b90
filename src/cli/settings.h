/* Tells a host what the flags, the environment and the YAML file chose. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "cli/options.h"

bool settings_switch(struct gcmon_host *host, const char *key, bool on, struct gcmon_error *error);

bool settings_apply_script_path(struct gcmon_host *host, struct gcmon_error *error);

bool settings_apply_flags(struct gcmon_host *host, const struct options *options,
                          struct gcmon_error *error);

/* The file of -g, of -c, or the saved default if there is one. */
bool settings_apply_config(struct gcmon_host *host, const struct options *options,
                           struct gcmon_error *error);

/* Whether the flags ask for the picker; and the picker, on the file that they name. */
bool settings_need_picker(const struct options *options);
bool settings_pick(const struct options *options, struct gcmon_error *error);

#endif
