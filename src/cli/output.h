/* Where data goes: standard output, one file, or a file for each process. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/buffer.h"
#include "cli/options.h"

#include <sys/types.h>
#include <time.h>

enum { OUTPUT_REMEMBERED_FILES = 256 };

struct file_identity {
    dev_t device;
    ino_t inode;
};

struct output {
    const struct options *options;
    const char *pattern; /* NULL for standard output. */
    bool appends;
    bool is_terminal; /* Standard output is, whether or not there is a pattern. */
    bool failed;      /* It has been said why. A reader that went away is no failure. */

    int fd;                         /* The one file that is open, or -1. */
    bool is_regular, continues_old; /* Of that file. */
    struct buffer path, wanted_path;
    struct timespec start_time;
    struct file_identity first_files[OUTPUT_REMEMBERED_FILES];
    size_t first_file_count;
};

/* Touches no file, but fails if it is plain already that the file cannot or must not be written. */
bool output_start(struct output *output, const struct options *options, const char *pattern,
                  bool appends, struct gcmon_error *error);

bool output_is_split(const struct output *output);

/* False if nothing more can be written. */
bool output_write(struct output *output, const struct gcmon_output *piece);
bool output_write_text(struct output *output, const char *text);

/* False if anything failed since the start. */
bool output_end(struct output *output);

#endif
