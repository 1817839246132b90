/* A full-screen list to tick items in. */
#ifndef CLI_MENU_H
#define CLI_MENU_H

#include <stdbool.h>
#include <stddef.h>

struct menu_item {
    const char *name, *help;
    size_t place; /* From 1, in the order of ticking; 0 if not ticked. */
};

/* Standard input and output must be a terminal. False if the user gave up. */
bool menu_run(const char *title, struct menu_item *items, size_t count);

#endif
