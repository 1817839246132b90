/* Runs a script that calls a function of ours, from our own event loop:  ./host app.nettrace */
#include <gcmon.h>
#include <lauxlib.h>
#include <poll.h>
#include <stdio.h>

static const char SCRIPT[] =
    "gcmon.on('gc', function(gc) gcmon.book_pause(gc.pause_ms) end)\n"
    "gcmon.on('gc', function(gc) if gc.gen == 2 then gcmon.alert('full GC') end end)\n"
    "gcmon.on('detach', function(process) print(process.totals.count .. ' GCs') end)\n";

static int book_pause(lua_State *L) {
    double *booked_ms = lua_touserdata(L, lua_upvalueindex(1));
    *booked_ms += luaL_checknumber(L, 1);
    return 0;
}

static bool on_output(void *file, const struct gcmon_output *output) {
    return fwrite(output->bytes, 1, output->size, file) == output->size;
}

static void on_message(void *file, enum gcmon_level level, const char *text) {
    fprintf(file, "%s: %s\n", level == GCMON_NOTE ? "note" : "trouble", text);
}

static void on_alert(void *file, const struct gcmon_alert *alert) {
    fprintf(file, "%s: %s\n", alert->severity_name, alert->message);
}

int main(int argc, char **argv) {
    struct gcmon_host_callbacks callbacks = {.size = sizeof callbacks,
                                             .context = stdout,
                                             .output = on_output,
                                             .message = on_message,
                                             .alert = on_alert};
    struct gcmon_script script = {.size = sizeof script, .name = "example", .source = SCRIPT};
    struct gcmon_target target = {
        .size = sizeof target, .kind = GCMON_TARGET_REPLAY, .path = argc > 1 ? argv[1] : NULL};
    double booked_ms = 0;

    struct gcmon_error error;
    struct gcmon_host *host = gcmon_host_new(&callbacks, &error);
    if (!host || !gcmon_host_add_function(host, "book_pause", book_pause, &booked_ms, &error) ||
        !gcmon_host_add_script(host, &script, &error) ||
        !gcmon_host_add_target(host, &target, &error)) {
        fprintf(stderr, "%s\n", error.message);
        gcmon_host_free(host);
        return 1;
    }

    /* Your own descriptors go beside this one. With none, gcmon_host_run does the same. */
    struct pollfd wake_up = {.fd = gcmon_host_fd(host), .events = POLLIN};
    while (gcmon_host_step(host))
        poll(&wake_up, 1, gcmon_host_timeout_ms(host));

    printf("%.3f ms booked\n", booked_ms);
    int status = gcmon_host_status(host);
    gcmon_host_free(host);
    return status;
}
