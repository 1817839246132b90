/* Makes the folders that a new file needs. */
#include "base/folders.h"

#include "base/buffer.h"

#include <sys/stat.h>

size_t fixed_folder_size(const char *pattern) {
    size_t size = strcspn(pattern, "{");
    while (size > 0 && pattern[size - 1] != '/')
        size--;
    return size;
}

void make_folders_of(const char *path) {
    struct buffer folder = {0};
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        folder.size = 0;
        buffer_add(&folder, path, (size_t)(slash - path));
        mkdir(buffer_text(&folder), 0777);
    }
    buffer_free(&folder);
}
