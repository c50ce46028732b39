#include "base/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

static struct strings real_paths;

void inputs_note(const char *path)
{
	struct stat status;
	AUTO_FREE char *real = realpath(string_equal(path, "-") ? "/proc/self/fd/0" : path, NULL);
	if (!real || stat(real, &status) != 0)
		return;
	if (S_ISREG(status.st_mode) && !strings_contain(&real_paths, real))
		strings_add(&real_paths, real);
}

void inputs_forget(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	if (real && strings_contain(&real_paths, real))
		strings_remove(&real_paths, strings_index(&real_paths, real));
}

bool inputs_contain(const char *path)
{
	AUTO_FREE char *real = real_paths.count > 0 ? realpath(path, NULL) : NULL;
	return real && strings_contain(&real_paths, real);
}
