#include "host/listeners.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "host/procfs.h"

/* The columns of /proc/net's tables, from 0. */
static const struct table {
	const char *name;
	size_t state_column, inode_column;
	const char *listening;
} tables[] = {{"unix", 3, 6, "00010000"}, {"tcp", 3, 9, "0A"}, {"tcp6", 3, 9, "0A"}};

static void list_listening(pid_t pid, const struct table *table, struct strings *links)
{
	AUTO_FREE char *path = string_format("/proc/%d/net/%s", pid, table->name);
	AUTO_FREE char *line = NULL;
	size_t size = 0;
	FILE *file = fopen(path, "re");
	while (file && getline(&line, &size, file) > 0) {
		char *rest = NULL;
		bool listens = false;
		const char *word = strtok_r(line, " \n", &rest);
		for (size_t i = 0; word && i < table->inode_column;
		     i++, word = strtok_r(NULL, " \n", &rest)) {
			if (i == table->state_column)
				listens = string_equal(word, table->listening);
		}
		if (word && listens)
			strings_add_owned(links, string_format("socket:[%s]", word));
	}
	if (file)
		fclose(file);
}

bool listeners_among(const struct pids *processes)
{
	bool is_found = false;
	for (size_t p = 0; !is_found && p < processes->count; p++) {
		struct strings links = {0};
		struct pids descriptors = {0};
		AUTO_FREE char *folder = string_format("/proc/%d/fd", processes->items[p]);
		for (size_t i = 0; i < ARRAY_LENGTH(tables); i++)
			list_listening(processes->items[p], &tables[i], &links);
		pids_list(folder, &descriptors);
		for (size_t i = 0; !is_found && i < descriptors.count; i++) {
			AUTO_FREE char *path = string_format("%s/%d", folder, descriptors.items[i]);
			AUTO_FREE char *link = path_read_link(path);
			is_found = link && strings_contain(&links, link);
		}
		pids_finish(&descriptors);
		strings_finish(&links);
	}
	return is_found;
}
