#include "host/sources/gauges.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

void paths_matching(const char *folder, const char *pattern, struct strings *into)
{
	struct text whole = {0};
	glob_t found = {0};
	for (const char *c = folder; *c; c++)
		text_printf(&whole, strchr("*?[{\\", *c) ? "\\%c" : "%c", *c);
	text_printf(&whole, "/%s", pattern);
	if (glob(text_string(&whole), GLOB_BRACE, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			strings_add(into, found.gl_pathv[i]);
	}
	globfree(&found);
	text_finish(&whole);
}

char *attribute_text(const char *folder, const char *name)
{
	char line[256];
	AUTO_FREE char *path = path_join(folder, name);
	if (!file_read_start(path, line, sizeof(line)))
		return NULL;
	return string_copy_part(line, strcspn(line, "\n"));
}

bool attribute_is(const char *folder, const char *name, const char *value)
{
	AUTO_FREE char *text = attribute_text(folder, name);
	return string_equal(text, value);
}

size_t gauges_add(struct gauges *gauges, const char *folder, const char *pattern)
{
	struct strings paths = {0};
	size_t before = gauges->count;
	paths_matching(folder, pattern, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		int fd = open(paths.items[i], O_RDONLY | O_CLOEXEC);
		if (fd >= 0)
			*ARRAY_APPEND(gauges->items, gauges->count) =
				(struct gauge){.path = string_copy(paths.items[i]), .fd = fd, .last = NAN};
	}
	strings_finish(&paths);
	return gauges->count - before;
}

struct gauges *gauges_keep(struct gauges gauges)
{
	if (gauges.count == 0)
		return NULL;
	struct gauges *kept = memory_zeroed(1, sizeof(*kept));
	*kept = gauges;
	return kept;
}

void gauges_finish(struct gauges *gauges)
{
	for (size_t i = 0; i < gauges->count; i++) {
		close(gauges->items[i].fd);
		free(gauges->items[i].path);
	}
	free(gauges->items);
	*gauges = (struct gauges){0};
}

void gauges_destroy(void *gauges)
{
	gauges_finish(gauges);
	free(gauges);
}

const char *gauge_text(const struct gauge *gauge, char *buffer, size_t size)
{
	ssize_t length = pread(gauge->fd, buffer, size - 1, 0);
	buffer[MAX(length, 0)] = '\0';
	return buffer;
}

double gauge_number(const struct gauge *gauge)
{
	char text[64];
	char *end = NULL;
	double number = strtod(gauge_text(gauge, text, sizeof(text)), &end);
	return end != text && isfinite(number) ? number : NAN;
}

double gauges_max(const struct gauges *gauges)
{
	double max = NAN;
	for (size_t i = 0; i < gauges->count; i++)
		max = fmax(max, gauge_number(&gauges->items[i]));
	return max;
}

double gauge_rise(struct gauge *gauge, double value)
{
	double rise = value > gauge->last ? value - gauge->last : 0;
	if (!isnan(value))
		gauge->last = value;
	return rise;
}
