#include "formats/result_folder.h"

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
#include "base/memory.h"
#include "base/text.h"
#include "model/segments.h"

#define MARKER ".framelab"

static const char *const own_entries[] = {
	"run.json",       "comparison.json",
	"summary.md",     "frames.csv",
	"host.csv",       "window.csv",
	"output.log",     "hooks.log",
	"browser.log",    "transport.log",
	"agent.json",     "local",
	"program.trace",  "runs",
	"trace.pftrace",  "screenshots",
	"diffs",          "diff.png",
	"stacks.folded",  "waits.folded",
	"allocs.folded",  "locks.folded",
	"diagnosis.json", "image-diff.json",
	"report.json",    "junit.xml",
	"traces",         "logs",
	"gate.json",      "bisect.json",
	"comparisons",    THUMBNAIL_FOLDER,
};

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

static bool take_over(struct result_folder *folder, bool keeps_files, struct error *error)
{
	struct stat status;
	AUTO_FREE char *marker = path_join(folder->path, MARKER);
	if (!(lstat(marker, &status) == 0 && S_ISREG(status.st_mode)) && !is_empty(folder->path)) {
		error_set(error, ERROR_INPUT, "%s has files in it, and framelab did not make it",
		          folder->path);
		return error_hint(error, "give -o a new or empty folder");
	}
	folder->lock_fd = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
	if (folder->lock_fd < 0)
		return error_set(error, ERROR_INPUT, "cannot write in %s: %s", folder->path, strerror(errno));
	if (flock(folder->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return error_set(error, ERROR_INPUT, "another framelab is writing to %s", folder->path);
	for (size_t i = 0; !keeps_files && i < ARRAY_LENGTH(own_entries); i++) {
		AUTO_FREE char *path = path_join(folder->path, own_entries[i]);
		if (!path_remove(path, error))
			return false;
	}
	return true;
}

static bool claim(struct result_folder *folder, char *path, bool keeps_files, struct error *error)
{
	*folder = (struct result_folder){path, -1};
	if (folder->path && folder_make_with_parents(folder->path, error) &&
	    take_over(folder, keeps_files, error))
		return true;
	result_folder_release(folder);
	return false;
}

bool result_folder_claim(struct result_folder *folder, const char *asked, const char *name,
                         struct error *error)
{
	return claim(folder, asked ? string_copy(asked) : make_default(name, error), false, error);
}

bool result_folder_resume(struct result_folder *folder, const char *path, struct error *error)
{
	return claim(folder, string_copy(path), true, error);
}

void result_folder_release(struct result_folder *folder)
{
	if (folder->path)
		descriptor_close(&folder->lock_fd);
	free(folder->path);
	*folder = (struct result_folder){0};
}
