#include "formats/io/result_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/journal.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/writing.h"

#define MARKER ".framelab"

static bool is_empty(const char *path)
{
	DIR *folder = opendir(path);
	bool empty = folder != NULL;
	for (struct dirent *entry; empty && (entry = readdir(folder));)
		empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
	if (folder)
		closedir(folder);
	return empty;
}

static char *make_default(const char *name, struct error *error)
{
	char stamp[32];
	struct tm local;
	time_t now = time(NULL);
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	AUTO_FREE char *harmless = escape_file_name(name);
	if (!folder_make_with_parents(DEFAULT_PARENT, error)) {
		error_hint(error, "choose another place with -o");
		return NULL;
	}
	for (unsigned copy = 1;; copy++) {
		char *path = copy == 1 ? string_format(DEFAULT_PARENT "/%s-%s", stamp, harmless)
		                       : string_format(DEFAULT_PARENT "/%s-%s-%u", stamp, harmless, copy);
		if (mkdir(path, 0777) == 0)
			return path;
		bool taken = errno == EEXIST;
		error_set(error, ERROR_INPUT, "cannot make the folder %s: %s", path, strerror(errno));
		free(path);
		if (!taken)
			return NULL;
	}
}

/* Format version 1 kept no journal. Its files are known by the kind of result that each folder holds. */
static void adopt_unlisted(const char *root)
{
	struct strings folders = {0};
	struct strings paths = {0};
	strings_add(&folders, root);
	for (size_t i = 0; i < folders.count; i++) {
		for (size_t kind = 0; kind < RESULT_KIND_COUNT; kind++) {
			AUTO_FREE char *json = path_join(folders.items[i], result_kinds[kind].json);
			if (!file_exists(json))
				continue;
			strings_add(&paths, folders.items[i]);
			strings_add(&paths, json);
			folder_glob(folders.items[i], result_kinds[kind].numbered, &paths);
			folder_glob(folders.items[i], result_kinds[kind].fixed, &paths);
			if (result_kinds[kind].inner)
				folder_glob(folders.items[i], result_kinds[kind].inner, &folders);
		}
	}
	for (size_t i = 0; i < paths.count; i++)
		journal_adopt(paths.items[i]);
	strings_finish(&folders);
	strings_finish(&paths);
}

/*
 * Checks that the result's files may be written, before minutes are spent on measuring. The JSON file of
 * another kind of result is in the way too, as `report` might show that one.
 */
static bool make_way(const char *folder, const struct folder_request *request, struct error *error)
{
	struct strings paths = {0};
	bool is_clear = true;
	for (size_t kind = 0; kind < RESULT_KIND_COUNT; kind++)
		folder_glob(folder, result_kinds[kind].json, &paths);
	folder_glob(folder, result_kinds[request->kind].fixed, &paths);
	for (size_t i = 0; is_clear && i < paths.count; i++) {
		const char *path = paths.items[i];
		if (journal_has(path))
			continue;
		is_clear = journal_may_replace(path, error);
		if (is_clear)
			journal_adopt(path);
	}
	strings_finish(&paths);
	return is_clear;
}

static bool take_over(struct result_folder *folder, const struct folder_request *request, struct error *error)
{
	struct stat status;
	AUTO_FREE char *marker = path_join(folder->path, MARKER);
	bool is_marked = lstat(marker, &status) == 0 && S_ISREG(status.st_mode);
	if (!is_marked && !request->forces && !is_empty(folder->path)) {
		error_set(error, ERROR_INPUT, "%s has files in it, and framelab did not make it",
		          folder->path);
		return error_hint(error, "give -o a new or empty folder, or use this one with --force");
	}
	folder->lock_fd = open(marker, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
	if (folder->lock_fd < 0)
		return error_set(error, ERROR_INPUT, "cannot write in %s: %s", folder->path, strerror(errno));
	if (flock(folder->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return error_set(error, ERROR_INPUT, "another framelab is writing to %s", folder->path);
	journal_open(folder->path, folder->lock_fd, request->forces);
	if (is_marked && journal_is_blank())
		adopt_unlisted(folder->path);
	if (!make_way(folder->path, request, error))
		return false;
	return journal_begin(request->keeps_files, error);
}

static bool claim(struct result_folder *folder, const struct folder_request *request, struct error *error)
{
	if (request->path)
		folder->path = string_copy(request->path);
	else
		folder->path = make_default(request->name, error);
	if (!folder->path)
		return false;
	if (!folder_make_with_parents(folder->path, error))
		return false;
	return take_over(folder, request, error);
}

bool result_folder_claim(struct result_folder *folder, const struct folder_request *request,
                         struct error *error)
{
	*folder = (struct result_folder){.lock_fd = -1};
	if (claim(folder, request, error))
		return true;
	result_folder_release(folder);
	return false;
}

void result_folder_release(struct result_folder *folder)
{
	if (folder->path) {
		journal_close();
		descriptor_close(&folder->lock_fd);
	}
	free(folder->path);
	*folder = (struct result_folder){0};
}
