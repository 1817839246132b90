/* The texts that a host gives about fields, columns, scripts and metrics. */
#include "host/host.h"
#include "sinks/metrics.h"

/* Asks in a state of its own, which holds the script `name` if that is not NULL. */
static bool ask(struct gcmon_host *host, const char *question, const char *name, struct buffer *out,
                struct gcmon_error *error) {
    struct script_text text = {0};
    if (name && !script_text_find(name, stage_setting(&host->stage, "script_path"), &text, error)) {
        script_text_free(&text);
        return false;
    }
    struct script *script = script_new(&host->stage, &text, error);
    bool is_answered = script && script_ask(script, "describe", question, name, out, error);
    script_free(script);
    return is_answered;
}

/* A script that is broken is listed with its fault. */
static void list_scripts(struct gcmon_host *host, struct buffer *out) {
    struct buffer names = {0};
    script_names_add(&names, stage_setting(&host->stage, "script_path"));
    for (size_t at = 0; at < names.size; at += strlen(names.bytes + at) + 1) {
        struct gcmon_error error;
        if (!ask(host, "summary", names.bytes + at, out, &error))
            console_say(&host->stage.console, GCMON_WARNING, "%s", error.message);
    }
    buffer_free(&names);
}

bool gcmon_host_describe(struct gcmon_host *host, enum gcmon_topic topic, const char *name,
                         struct gcmon_error *error) {
    static const char *const questions[] = {
        [GCMON_TOPIC_FIELDS] = "fields",
        [GCMON_TOPIC_COLUMNS] = "columns",
        [GCMON_TOPIC_USUAL_COLUMNS] = "usual_columns",
        [GCMON_TOPIC_SCRIPT_HELP] = "help",
        [GCMON_TOPIC_SCRIPT_SOURCE] = "source",
    };
    bool needs_name = topic == GCMON_TOPIC_SCRIPT_HELP || topic == GCMON_TOPIC_SCRIPT_SOURCE;
    if (topic > GCMON_TOPIC_METRICS || (needs_name && !name))
        return error_set(error, GCMON_ERROR_USAGE, "cannot describe that: no such topic or script");

    struct buffer text = {0};
    bool is_described = true;
    if (topic == GCMON_TOPIC_METRICS)
        metrics_render(host->stage.metrics, &text);
    else if (topic == GCMON_TOPIC_SCRIPTS)
        list_scripts(host, &text);
    else
        is_described = ask(host, questions[topic], needs_name ? name : NULL, &text, error);

    const struct gcmon_host_callbacks *callbacks = &host->stage.console.callbacks;
    console_flush(&host->stage.console);
    if (is_described && text.size > 0 && callbacks->output)
        callbacks->output(callbacks->context,
                          &(struct gcmon_output){.bytes = text.bytes, .size = text.size});
    buffer_free(&text);
    return is_described;
}
