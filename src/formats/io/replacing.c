#include "formats/io/replacing.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/inputs.h"
#include "base/journal.h"

enum {
	SEARCHED_BYTES = 1024
};

static bool has_mark(const char *path, const char *mark)
{
	char start[SEARCHED_BYTES];
	gzFile file = gzopen(path, "rbe");
	if (!file)
		return false;
	int length = gzread(file, start, sizeof(start));
	gzclose(file);
	return length > 0 && memmem(start, (size_t)length, mark, strlen(mark));
}

bool replacing_check(const char *path, const char *mark, bool forces, struct error *error)
{
	struct stat status;
	journal_exempt(path);
	if (stat(path, &status) != 0)
		return true;
	if (S_ISDIR(status.st_mode))
		return error_set(error, ERROR_INPUT, "%s is a folder", path);
	if (inputs_contain(path))
		return error_set(error, ERROR_INPUT, "%s is also an input: write to another file", path);
	bool has_nothing_to_lose = !S_ISREG(status.st_mode) || status.st_size == 0;
	if (forces || has_nothing_to_lose)
		return true;
	if (mark && has_mark(path, mark))
		return true;
	error_set(error, ERROR_INPUT, "%s is there already, and is no earlier output of this command", path);
	return error_hint(error, "name another file, or replace it with --force");
}
