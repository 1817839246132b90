/* Makes the folders that a new file needs. */
#ifndef BASE_FOLDERS_H
#define BASE_FOLDERS_H

/* Makes each missing folder of a file's path. A failure shows when the file is made. */
void make_folders_of(const char *path);

#endif
