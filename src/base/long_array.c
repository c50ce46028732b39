#include "base/long_array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/spill.h"

/* This holds about 30,000 frames, so that the short runs of a comparison never touch the disk. */
#define MIN_FILE_BYTES ((size_t)2 << 20)

/* The header is stored just before the items. */
struct header {
	_Alignas(max_align_t) size_t bytes; /* with the header */
	struct spill_file *file;            /* NULL in ordinary memory */
};

void long_arrays_use_folder(const char *folder)
{
	spill_into(folder);
}

static struct header *header_of(void *items)
{
	return items ? (struct header *)items - 1 : NULL;
}

static size_t bytes_for(size_t count, size_t size)
{
	size_t bytes = 0;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
		memory_exhausted();
	return bytes + sizeof(struct header);
}

static void *items_in(void *storage, size_t bytes, struct spill_file *file)
{
	struct header *header = storage;
	*header = (struct header){.bytes = bytes, .file = file};
	return header + 1;
}

static struct spill_file *file_for(size_t bytes)
{
	return bytes < MIN_FILE_BYTES ? NULL : spill_file_create(bytes);
}

void *long_array_create(size_t count, size_t size)
{
	size_t bytes = bytes_for(count, size);
	struct spill_file *file = file_for(bytes);
	if (file)
		return items_in(spill_file_data(file), bytes, file);
	return items_in(memory_zeroed(bytes, 1), bytes, NULL);
}

static void *move_items(void *to, void *from)
{
	if (from)
		memcpy(to, from, header_of(from)->bytes - sizeof(struct header));
	long_array_destroy(from);
	return to;
}

void *long_array_reserve(void *items, size_t count, size_t size)
{
	size_t bytes = bytes_for(count, size);
	struct header *header = header_of(items);
	if (header && bytes <= header->bytes)
		return items;
	/* Growing by half at least keeps appends in linear time. */
	if (header)
		bytes = MAX(bytes, header->bytes + header->bytes / 2);

	struct spill_file *file = header ? header->file : NULL;
	if (file) {
		if (spill_file_resize(file, bytes))
			return items_in(spill_file_data(file), bytes, file);
		/* The disk is nearly full, so the array comes back to memory. */
		return move_items(items_in(memory_resize(NULL, bytes, 1), bytes, NULL), items);
	}
	file = file_for(bytes);
	if (file)
		return move_items(items_in(spill_file_data(file), bytes, file), items);
	return items_in(memory_resize(header, bytes, 1), bytes, NULL);
}

void *long_array_zero_next(void *items, size_t count, size_t size)
{
	items = long_array_reserve(items, count + 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void long_array_destroy(void *items)
{
	struct header *header = header_of(items);
	if (header && header->file)
		spill_file_destroy(header->file);
	else
		free(header);
}
