/* Loads libcurl on demand: with its TLS library it would multiply the start-up time and the memory
 * of every run. */
#ifndef SINKS_CURL_H
#define SINKS_CURL_H

#include "base/error.h"

#include <curl/curl.h>

// clang-format off
#define CURL_FUNCTIONS(X) \
    X(global_init) X(global_cleanup) X(free) X(slist_append) X(slist_free_all) \
    X(url) X(url_set) X(url_get) X(url_cleanup) \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_strerror) X(easy_cleanup)
// clang-format on

#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
struct curl {
    CURL_FUNCTIONS(CURL_MEMBER)
};

/* After success, call `global_cleanup` when done. The library itself stays loaded. */
bool load_curl(struct curl *curl, struct gcmon_error *error);

#endif
