/* Makes the folders that a new file needs. */
#ifndef BASE_FOLDERS_H
#define BASE_FOLDERS_H

#include <stddef.h>

/* The length, with its last slash, of the folder that comes before any {name} or {pid}. */
size_t fixed_folder_size(const char *pattern);

/* Makes each missing folder of a file's path. A failure shows when the file is made. */
void make_folders_of(const char *path);

#endif
