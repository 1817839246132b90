/* Fuzzes the YAML configuration. What is accepted must survive being saved and read again.
 * Seeds: tests/fixtures/configs/[a-z]*.yaml
 * Sources: src/cli/config.c src/cli/files.c
 * Options: -max_len=4096
 */
#include "cli/config.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool condition) {
    if (!condition)
        abort();
}

static void check_round_trip(const struct config *config) {
    struct buffer saved = {0}, saved_again = {0};
    struct config copy = {.path = config->path};
    struct gcmon_error error;
    config_add_yaml(&saved, config);
    require(config_parse(&copy, &saved, &error));
    config_add_yaml(&saved_again, &copy);
    require(strcmp(buffer_text(&saved), buffer_text(&saved_again)) == 0);

    config_free(&copy);
    buffer_free(&saved);
    buffer_free(&saved_again);
}

static bool suits_a_host(const struct config *config, struct gcmon_error *error) {
    struct gcmon_host *host = gcmon_host_new(NULL, error);
    require(host);
    bool suits = config_apply(config, host, error);
    gcmon_host_free(host);
    return suits;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct buffer text = {0};
    struct config config = {.path = "fuzz.yaml"};
    struct gcmon_error error;
    buffer_add(&text, bytes, size);
    if (config_parse(&config, &text, &error) && suits_a_host(&config, &error))
        check_round_trip(&config);
    else
        require(error.kind == GCMON_ERROR_USAGE && strncmp(error.message, "fuzz.yaml:", 10) == 0);

    config_free(&config);
    buffer_free(&text);
    return 0;
}
