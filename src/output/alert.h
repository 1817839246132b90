/* Words an alert for people and for programs. */
#ifndef OUTPUT_ALERT_H
#define OUTPUT_ALERT_H

#include "base/buffer.h"
#include "gcmon/host.h"

/* Holds the texts that a worded alert points to. Start from {0}. */
struct alert_texts {
    struct buffer message, key, script, text, json;
    char host_name[256];
};

/* Takes an alert with its message, key, script and all that is no text, and fills in the rest.
 * `unshown` counts the alerts with its key that a cooldown kept from people. */
void alert_word(struct gcmon_alert *alert, int64_t unshown, struct alert_texts *texts);

void alert_texts_free(struct alert_texts *texts);

#endif
