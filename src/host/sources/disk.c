/* Reads free space where the results go. */
#include <stdlib.h>
#include <sys/statvfs.h>

#include "host/sources/source.h"

static void *disk_open(const struct sampling *sampling, struct error *why)
{
	return string_copy(sampling->folder);
}

static void disk_read(void *folder, struct sampling *sampling, struct sample *into)
{
	struct statvfs space;
	if (!sampling->is_thorough)
		return;
	if (statvfs(folder, &space) != 0)
		return;
	if (space.f_blocks > 0)
		into->values[FIELD_HOST_FREE_DISK_BYTES] = (double)space.f_bavail * (double)space.f_frsize;
}

const struct sample_source disk_source = {
	.name = "disk", .provides = "free disk space", .open = disk_open, .read = disk_read, .close = free};
