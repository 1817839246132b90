/* Any bytes at all give records that could be true, or an error with a message.
 *
 * Seeds: tests/fixtures/traces/net8-server-background.nettrace
 * Seeds: tests/fixtures/traces/net8-workstation-provisional.nettrace
 * Sources: tests/unit/reader/reading.c
 * Options: -max_len=30000 */
#include "../unit/reader/reading.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *fault = fault_in_reading(bytes, size);
    if (fault) {
        fprintf(stderr, "impossible: %s\n", fault);
        abort();
    }
    return 0;
}
