/* -g and a bare -c: asks what to show, and saves the answers as a YAML file. */
#include "cli/picker.h"

#include "cli/config.h"
#include "cli/files.h"
#include "cli/menu.h"
#include "cli/say.h"
#include "cli/terminal.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ANSWER_SIZE = 64 };

struct picker {
    const char *path;
    struct gcmon_host *host;   /* It knows the columns, and checks the answers. */
    struct buffer description; /* The host's latest. */
    struct buffer named_columns, usual_columns;
    struct config before, after;
    struct menu_item items[CONFIG_SETTING_LIMIT];
    size_t item_count, ticked_count;
    struct gcmon_error *error;
};

static bool give_up(const struct picker *picker) {
    return error_set(picker->error, GCMON_ERROR_SYSTEM, "cancelled; %s was not written",
                     picker->path);
}

static bool keep_description(void *context, const struct gcmon_output *output) {
    struct picker *picker = context;
    buffer_add(&picker->description, output->bytes, output->size);
    return true;
}

static bool describe(struct picker *picker, enum gcmon_topic topic, struct buffer *text) {
    bool done = gcmon_host_describe(picker->host, topic, NULL, picker->error);
    *text = picker->description;
    picker->description = (struct buffer){0};
    buffer_text(text);
    return done && (!text->failed || error_no_memory(picker->error));
}

static bool may_write(struct picker *picker, bool exists) {
    char answer[ANSWER_SIZE];
    if (!exists)
        return true;
    say("%s exists. Saving replaces it, with any comments in it.", picker->path);
    return (terminal_ask("Go on? [y/N] ", answer, sizeof answer) &&
            (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)) ||
           give_up(picker);
}

static bool read_model(struct picker *picker, const char *model) {
    return config_read(&picker->before, model, picker->error) &&
           config_apply(&picker->before, picker->host, picker->error);
}

/* The first value of `key` in the model at or after `*at`, which moves past it. */
static const char *next_value(const struct picker *picker, const char *key, size_t *at) {
    for (; *at < picker->before.count; ++*at)
        if (strcmp(picker->before.settings[*at].key, key) == 0)
            return picker->before.settings[(*at)++].value;
    return NULL;
}

/* Finds the item, or adds it. NULL if there is no room. */
static struct menu_item *offer(struct picker *picker, const char *name) {
    for (size_t i = 0; i < picker->item_count; i++)
        if (strcasecmp(picker->items[i].name, name) == 0)
            return &picker->items[i];
    if (picker->item_count == COUNT_OF(picker->items))
        return NULL;
    picker->items[picker->item_count] = (struct menu_item){.name = name, .help = ""};
    return &picker->items[picker->item_count++];
}

static void tick(struct picker *picker, const char *name) {
    struct menu_item *item = offer(picker, name);
    if (item && !item->place)
        item->place = ++picker->ticked_count;
}

/* The model's available_columns, or else every named column; ticked as they are shown now. */
static void fill_menu(struct picker *picker) {
    const char *name = NULL;
    for (size_t at = 0; (name = next_value(picker, CONFIG_AVAILABLE_COLUMN, &at));)
        offer(picker, name);
    bool offers_all = picker->item_count == 0;
    char *rest = picker->named_columns.bytes;
    for (char *help; (help = strsep(&rest, "\n")) && (name = strsep(&help, "\t")) && help;) {
        if (offers_all && strcmp(name, "index") != 0) /* Every table starts with that. */
            offer(picker, name);
        for (size_t i = 0; i < picker->item_count; i++)
            if (strcasecmp(picker->items[i].name, name) == 0)
                picker->items[i].help = help;
    }

    for (size_t at = 0; (name = next_value(picker, CONFIG_COLUMN, &at));)
        tick(picker, name);
    rest = picker->ticked_count == 0 ? picker->usual_columns.bytes : NULL;
    while ((name = strsep(&rest, "\n")) && *name)
        tick(picker, name);
}

static bool pick_columns(struct picker *picker) {
    if (!describe(picker, GCMON_TOPIC_COLUMNS, &picker->named_columns) ||
        !describe(picker, GCMON_TOPIC_USUAL_COLUMNS, &picker->usual_columns))
        return false;
    fill_menu(picker);
    if (!menu_run("Columns, in the order that you tick them", picker->items, picker->item_count))
        return give_up(picker);

    for (size_t place = 1; place <= picker->item_count; place++)
        for (const struct menu_item *at = picker->items; at < picker->items + picker->item_count;
             at++)
            if (at->place == place &&
                !config_add(&picker->after, CONFIG_COLUMN, at->name, 0, picker->error))
                return false;
    return true;
}

static bool ask_for(struct picker *picker, const char *key, const char *question) {
    const char *current = next_value(picker, key, &(size_t){0});
    char prompt[512], answer[ANSWER_SIZE];
    snprintf(prompt, sizeof prompt, "%s, or none [%s]: ", question, current ? current : "none");
    while (terminal_ask(prompt, answer, sizeof answer)) {
        const char *value = *answer ? answer : current;
        if (!value || strcasecmp(value, "none") == 0)
            return true;
        if (gcmon_host_set(picker->host, key, value, picker->error))
            return config_add(&picker->after, key, value, 0, picker->error);
        say("%s", picker->error->message);
    }
    return give_up(picker);
}

static bool keep_the_rest(struct picker *picker) {
    for (size_t i = 0; i < picker->before.count; i++) {
        const struct config_setting *setting = &picker->before.settings[i];
        bool was_not_asked = strcmp(setting->key, CONFIG_AVAILABLE_COLUMN) == 0 ||
                             strncmp(setting->key, CONFIG_THEME, strlen(CONFIG_THEME)) == 0;
        if (was_not_asked &&
            !config_add(&picker->after, setting->key, setting->value, 0, picker->error))
            return false;
    }
    return true;
}

static bool save(struct picker *picker) {
    struct buffer text = {0};
    config_add_yaml(&text, &picker->after);
    bool saved = file_replace(picker->path, &text, picker->error);
    buffer_free(&text);
    if (saved)
        say("saved %s", picker->path);
    return saved;
}

static bool converse(struct picker *picker, const char *model) {
    struct stat file;
    bool exists = stat(picker->path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        return error_set(picker->error, GCMON_ERROR_USAGE, "%s is no file; name a file to write",
                         picker->path);
    if (model && !read_model(picker, model))
        return false;
    if (!model && exists && !read_model(picker, picker->path)) {
        say("%s", picker->error->message);
        config_free(&picker->before);
    }
    return may_write(picker, exists) && pick_columns(picker) &&
           ask_for(picker, CONFIG_STATS_TIMER, "Print heap stats every (such as 20s or 5m)") &&
           ask_for(picker, CONFIG_MIN_PAUSE, "Hide GCs with a pause below (ms)") &&
           keep_the_rest(picker) && save(picker);
}

bool picker_run(const char *path, const char *model, struct gcmon_error *error) {
    if (!terminal_is_ours(STDIN_FILENO) || !terminal_takes_escapes(STDOUT_FILENO))
        return error_set(error, GCMON_ERROR_USAGE,
                         "picking columns needs a terminal; use -c FILE to read a file, or "
                         "--columns LIST");

    struct picker picker = {.path = path, .after.path = path, .error = error};
    struct gcmon_host_callbacks callbacks = {
        .size = sizeof callbacks, .context = &picker, .output = keep_description};
    picker.host = gcmon_host_new(&callbacks, error);
    if (!picker.host)
        return false;
    bool saved = converse(&picker, model);
    gcmon_host_free(picker.host);
    buffer_free(&picker.named_columns);
    buffer_free(&picker.usual_columns);
    config_free(&picker.before);
    config_free(&picker.after);
    return saved;
}
