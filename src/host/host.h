/* The inside of a host, for the files of this folder. */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include "host/feed.h"

enum { MOST_SCRIPTS = 32 };

/* What other threads leave for the script thread: a byte of one of these, a text, a zero byte. */
enum mail_kind { MAIL_KEY = 'k', MAIL_RESIZE = 'r', MAIL_FAILED_DELIVERY = 'f' };

struct gcmon_host {
    struct stage stage; /* First, so the two convert. */
    struct gcmon_handlers events;
    struct script *scripts[MOST_SCRIPTS];
    size_t script_count;
    struct script *checker; /* Judges settings, until the first script comes. */

    struct feed feed;
    struct engine *engine;
    struct watch_options options;
    double duration_ms;
    struct watched *attached;

    enum { TAKING_SETTINGS, TAKING_SCRIPTS, TAKING_TARGETS, RUNNING, FINISHED } phase;
    bool is_winding_down; /* Scripts get no more records, only each detach and the finish. */
    bool has_more;        /* The last step left messages in the queue. */

    uv_mutex_t mail_lock; /* Over the rest. */
    struct buffer mail;
    size_t unsaid_failures; /* Those that found no room in it. */
    int terminal_columns, terminal_rows;
};

/* Opens the sinks that the settings ask for. After it, settings are fixed. */
bool host_apply_settings(struct gcmon_host *host, struct gcmon_error *error);

/* Takes over the terminal's size, as gcmon_host_resize last gave it. */
void host_measure_terminal(struct gcmon_host *host);

/* A Lua state with no script in it. */
struct script *host_new_checker(struct gcmon_host *host, struct gcmon_error *error);

bool host_has_mail(struct gcmon_host *host);
void host_read_mail(struct gcmon_host *host);

/* Moves the event clock on, firing the timers on its way. */
void host_advance(struct gcmon_host *host, double to_ms);
double host_next_timer_ms(const struct gcmon_host *host);

/* Brings `elapsed_ms` of each process up to the clock: an idle process sends nothing that would. */
void host_age_processes(struct gcmon_host *host);

void host_deliver(struct gcmon_host *host, const struct event *event);
void host_read_message(struct gcmon_host *host, const struct message *message);

/* What the operator is told of a process. */
void notice_attach(struct gcmon_host *host, const struct watched *watched);
void notice_gap(struct gcmon_host *host, struct watched *watched, const struct gcmon_gap *gap);
void notice_detach(struct gcmon_host *host, const struct watched *watched, enum gcmon_ending why);

#endif
