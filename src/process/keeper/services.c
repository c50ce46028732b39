#include "process/keeper/services.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "wire/wine.h"

void services_list_others(struct pids *into)
{
	struct pids all = {0};
	process_tree_list("/proc", getpid(), &all);
	for (size_t i = 0; i < all.count; i++) {
		if (wine_role_of(all.items[i]) != WINE_SERVICE)
			*ARRAY_APPEND(into->items, into->count) = all.items[i];
	}
	pids_finish(&all);
}

static bool is_own_windows_program(pid_t pid)
{
	struct stat status;
	AUTO_FREE char *folder = string_format("/proc/%d", pid);
	if (stat(folder, &status) != 0 || status.st_uid != getuid())
		return false;
	return wine_role_of(pid) == WINE_PROGRAM;
}

bool services_may_be_needed(void)
{
	struct pids all = {0};
	bool is_needed = false;
	pids_list("/proc", &all);
	for (size_t i = 0; !is_needed && i < all.count; i++)
		is_needed = is_own_windows_program(all.items[i]);
	pids_finish(&all);
	return is_needed;
}
