/*
 * The list of what framelab has written in the result folder. Only what is on it is ever removed or replaced
 * there. A process has one journal at most; without one, every call here does nothing and succeeds.
 *
 * Its file has a heading, and then a line for each entry: the size, a blank, and the path below the folder.
 * An entry is added before its file is made, with "-" as the size, and again with its size at the end. A file
 * whose size has changed since is the user's.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Reads the journal from `fd`, which stays the caller's. With `forces`, other files may be replaced too. */
void journal_open(const char *folder, int fd, bool forces);
/* Whether the file had no heading, as in format version 1, which kept no list. */
bool journal_is_blank(void);
/* Takes a file that is there for framelab's own. */
void journal_adopt(const char *path);
bool journal_has(const char *path);
/* Decides about a file in the folder that is not on the list. */
bool journal_may_replace(const char *path, struct error *error);
/*
 * Begins to keep the list. Unless `keeps_files`, first removes what is on it; it fails if that is an input.
 */
bool journal_begin(bool keeps_files, struct error *error);
void journal_close(void);

/*
 * Call it before a file is made or replaced. It fails if the path is in the folder and holds a user's file.
 */
bool journal_admit(const char *path, struct error *error);
/* For a new file or folder: the permissions of the one that was removed there, or else the usual ones. */
mode_t journal_mode(const char *path, mode_t usual);
void journal_note_folder(const char *path);
/* Keeps a file that the user has named off the list, should it lie in the folder. */
void journal_exempt(const char *path);
void journal_remove_below(const char *folder);
