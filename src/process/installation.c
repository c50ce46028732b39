#include "process/installation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "config.h"

static char *find_folder(void)
{
	static const char *const places[] = {"src/inject", PRIVATE_FOLDER_FROM_BINDIR};
	AUTO_FREE char *self = path_read_link("/proc/self/exe");
	AUTO_FREE char *beside = path_parent(self ? self : "");
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		AUTO_FREE char *place = path_join(beside, places[i]);
		AUTO_FREE char *probe = path_join(place, "libframelab-hooks.so");
		char *folder = file_exists(probe) ? realpath(place, NULL) : NULL;
		if (folder && strpbrk(folder, " :$")) {
			free(folder);
			/* Stays open as long as framelab runs. */
			return string_format("/proc/%d/fd/%d", getpid(), open(place, O_PATH | O_CLOEXEC));
		}
		if (folder)
			return folder;
	}
	return path_join(beside, PRIVATE_FOLDER_FROM_BINDIR);
}

const char *installation_folder(void)
{
	static char *folder;
	if (!folder)
		folder = find_folder();
	return folder;
}

char *installation_file(const char *name, struct error *error)
{
	char *path = path_join(installation_folder(), name);
	if (file_exists(path))
		return path;
	error_set(error, ERROR_SYSTEM, "%s is missing", path);
	error_hint(
		error,
		"framelab finds its libraries relative to itself: run it from the build tree or install it "
		"with `meson install`, and do not copy the command alone");
	free(path);
	return NULL;
}

bool installation_injects_32_bit(void)
{
	return INJECTS_32_BIT;
}

bool installation_preload(struct strings *environment, const char *library, struct error *error)
{
	AUTO_FREE char *path = installation_file(library, error);
	if (!path)
		return false;
	/*
	 * With both libraries listed, each loader would complain of the other's. $LIB would do as well as
	 * $PLATFORM, but that "lib" is 32-bit on some distributions and 64-bit on others.
	 */
	AUTO_FREE char *folder = path_parent(path);
	AUTO_FREE char *for_either = string_format("%s/$PLATFORM/%s", folder, library);
	environment_prepend(environment, "LD_PRELOAD", INJECTS_32_BIT ? for_either : path);
	return true;
}
