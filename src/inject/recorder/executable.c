#include "inject/recorder/executable.h"

#include "wire/wine.h"

/* Wine maps the header of each image from its file. */
static void find_mapped_exe(char *path, size_t size)
{
	static const char ending[] = ".exe\n";
	char line[1024];
	FILE *maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return;
	while (fgets(line, sizeof(line), maps)) {
		const char *file = strchr(line, '/');
		size_t length = file ? strlen(file) : 0;
		if (length > strlen(ending) && strcasecmp(file + length - strlen(ending), ending) == 0) {
			snprintf(path, size, "%.*s", (int)length - 1, file);
			break;
		}
	}
	fclose(maps);
}

void executable_find_own(char *path, size_t size)
{
	ssize_t length = readlink("/proc/self/exe", path, size - 1);
	path[length > 0 ? length : 0] = '\0';
	if (wine_role_of(0) != WINE_NONE)
		find_mapped_exe(path, size);
}
