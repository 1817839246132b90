/* A host, as a program that embeds it sees it. */
#include "base/buffer.h"
#include "gcmon.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <uv.h>

#include <cmocka.h>

struct seen {
    struct buffer output;
    int64_t gcs, total_at_detach;
    enum gcmon_ending why;
};

static bool on_output(void *context, const struct gcmon_output *output) {
    buffer_add(&((struct seen *)context)->output, output->bytes, output->size);
    return true;
}

static void on_attach(void *context, struct gcmon_process *process) {
    process->user = context;
}

static void on_gc(void *context, const struct gcmon_process *process, const struct gcmon_gc *gc) {
    (void)context;
    ((struct seen *)process->user)->gcs += gc->pause_ms > 0;
}

static void on_detach(void *context, const struct gcmon_process *process, enum gcmon_ending why) {
    (void)context;
    struct seen *seen = process->user;
    seen->total_at_detach = process->totals.count;
    seen->why = why;
}

/* It replays the bundled recording. */
static struct gcmon_host *host_with(const char *source, struct seen *seen) {
    struct gcmon_error error;
    struct gcmon_handlers events = {sizeof events, seen, .attach = on_attach, .gc = on_gc,
                                    .detach = on_detach};
    struct gcmon_host_callbacks callbacks = {sizeof callbacks, seen, .output = on_output,
                                             .events = &events};
    struct gcmon_host *host = gcmon_host_new(&callbacks, &error);
    struct gcmon_script script = {sizeof script, .name = "test", .source = source};
    struct gcmon_target target = {sizeof target, .kind = GCMON_TARGET_REPLAY};
    bool is_ready = host && gcmon_host_add_script(host, &script, &error) &&
                    gcmon_host_add_target(host, &target, &error);
    return is_ready ? host : NULL;
}

static void count_gcs(void *seen) {
    struct gcmon_host *host = host_with("n = 0 gcmon.on('gc', function() n = n + 1 end)"
                                        "gcmon.on('finish', function() print(n) end)",
                                        seen);
    gcmon_host_run(host);
    gcmon_host_free(host);
}

static void hosts_on_separate_threads_share_nothing(void **state) {
    (void)state;
    struct seen seen[4] = {0};
    uv_thread_t threads[COUNT_OF(seen)];
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        uv_thread_create(&threads[i], count_gcs, &seen[i]);
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        uv_thread_join(&threads[i]);
        assert_true(seen[i].gcs > 50);
        assert_int_equal(seen[i].gcs, seen[0].total_at_detach);
        assert_int_equal(strtol(buffer_text(&seen[i].output), NULL, 10), seen[i].gcs);
        assert_int_equal(seen[i].why, GCMON_ENDED);
        buffer_free(&seen[i].output);
    }
}

static void totals_stop_where_a_script_ends_the_run(void **state) {
    (void)state;
    struct seen seen = {0};
    struct gcmon_host *host = host_with(
        "gcmon.on('gc', function(gc) if gc.index == 3 then gcmon.exit(7) end end)", &seen);
    assert_int_equal(gcmon_host_run(host), 7);
    assert_int_equal(seen.total_at_detach, 3);
    assert_int_equal(seen.why, GCMON_STOPPED);
    gcmon_host_free(host);
}

static void a_host_can_be_freed_before_or_while_it_runs(void **state) {
    (void)state;
    struct seen seen = {0};
    const char *script = "gcmon.on('finish', function() print('finished') end)";
    gcmon_host_free(host_with(script, &seen));
    assert_string_equal(buffer_text(&seen.output), "");

    struct gcmon_host *host = host_with(script, &seen);
    gcmon_host_step(host);
    gcmon_host_free(host);
    assert_string_equal(buffer_text(&seen.output), "finished\n");
    buffer_free(&seen.output);
}

static void calls_out_of_order_and_wrong_settings_are_refused(void **state) {
    (void)state;
    struct gcmon_error error;
    struct gcmon_host *host = gcmon_host_new(NULL, &error);
    assert_false(gcmon_host_set(host, "colums", "gen", &error));
    assert_non_null(strstr(error.message, "\"columns\""));
    assert_false(gcmon_host_set(host, "columns", "gen,pause", &error));
    assert_int_equal(error.kind, GCMON_ERROR_USAGE);

    struct gcmon_target target = {sizeof target, .kind = GCMON_TARGET_REPLAY};
    assert_true(gcmon_host_add_target(host, &target, &error));
    assert_false(gcmon_host_set(host, "format", "json", &error));
    assert_false(
        gcmon_host_add_script(host, &(struct gcmon_script){.size = sizeof(size_t)}, &error));
    target.kind = GCMON_TARGET_ALL;
    assert_false(gcmon_host_add_target(host, &target, &error));
    gcmon_host_free(host);
}

static void a_struct_from_an_older_header_is_read_only_as_far_as_it_goes(void **state) {
    (void)state;
    struct gcmon_error error;
    struct gcmon_host_callbacks callbacks;
    memset(&callbacks, 0xFF, sizeof callbacks);
    callbacks.size = offsetof(struct gcmon_host_callbacks, output);
    struct gcmon_host *host = gcmon_host_new(&callbacks, &error);
    struct gcmon_script script = {sizeof script, .source = "print(1) gcmon.alert('x')"};
    assert_true(gcmon_host_add_script(host, &script, &error));
    assert_int_equal(gcmon_host_run(host), 0);
    gcmon_host_free(host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_on_separate_threads_share_nothing),
        cmocka_unit_test(totals_stop_where_a_script_ends_the_run),
        cmocka_unit_test(a_host_can_be_freed_before_or_while_it_runs),
        cmocka_unit_test(calls_out_of_order_and_wrong_settings_are_refused),
        cmocka_unit_test(a_struct_from_an_older_header_is_read_only_as_far_as_it_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
