#include "base/spill.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/thread.h"

/* About 30,000 frames, so that the short runs of a comparison never touch the disk for it. */
#define MIN_FILE_BYTES ((size_t)2 << 20)
/* The results need the disk more. They grow to about twice the size of the largest array. */
#define DISK_FACTOR 3
#define SPARED_DISK_BYTES (UINT64_C(1) << 30)
/* Of framelab's own CPU time, in which a pass touches a few megabytes. */
#define TRIM_PERIOD_NS 2000000
enum {
	MAX_FILES = 256 /* each keeps a descriptor */
};

/* Stands before the items. */
struct header {
	_Alignas(max_align_t) size_t bytes; /* with the header */
	struct file *file;                  /* NULL in ordinary memory */
};

struct file {
	void *mapping; /* NULL while the place is free */
	size_t bytes;
	int fd;
};

static struct {
	pthread_mutex_t lock; /* keeps the trimmer from an address that has become something else */
	int folder_fd;
	bool has_trimmer;
	struct file files[MAX_FILES];
} spills = {PTHREAD_MUTEX_INITIALIZER, -1};

void spill_into(const char *folder)
{
	struct statfs disk;
	descriptor_close(&spills.folder_fd);
	if (statfs(folder, &disk) == 0 && disk.f_type != TMPFS_MAGIC && disk.f_type != RAMFS_MAGIC)
		spills.folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/*
 * Pages that stay mapped count as framelab's, and are the last that the kernel takes back. Unmapping them
 * loses nothing, as the file has their content. On this clock the thread sleeps while framelab does.
 */
static void *trim(void *unused)
{
	for (;;) {
		if (clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){0, TRIM_PERIOD_NS}, NULL))
			sleep(1);
		pthread_mutex_lock(&spills.lock);
		for (const struct file *file = spills.files; file < spills.files + MAX_FILES; file++) {
			if (file->mapping)
				madvise(file->mapping, file->bytes, MADV_DONTNEED);
		}
		pthread_mutex_unlock(&spills.lock);
	}
	return NULL;
}

static void start_trimmer(void)
{
	pthread_t thread;
	if (spills.has_trimmer || !thread_start(&thread, trim, NULL))
		return;
	spills.has_trimmer = true;
	pthread_detach(thread);
}

/* Blocks are reserved first: a write to a mapping that finds the disk full would end with SIGBUS. */
static struct header *map_file(struct file *file, size_t bytes)
{
	struct statfs disk;
	if (fstatfs(file->fd, &disk) != 0 ||
	    (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize < DISK_FACTOR * bytes + SPARED_DISK_BYTES ||
	    fallocate(file->fd, 0, 0, (off_t)bytes) != 0)
		return NULL;
	struct header *header = file->mapping
	                                ? mremap(file->mapping, file->bytes, bytes, MREMAP_MAYMOVE)
	                                : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (header == MAP_FAILED)
		return NULL;
	*file = (struct file){header, bytes, file->fd};
	*header = (struct header){bytes, file};
	return header;
}

static struct header *create_in_file(size_t bytes)
{
	if (bytes < MIN_FILE_BYTES || spills.folder_fd < 0)
		return NULL;
	int fd = openat(spills.folder_fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return NULL;
	/* A copy on write would need blocks beyond the reserved ones. */
	ioctl(fd, FS_IOC_SETFLAGS, &(int){FS_NOCOW_FL});
	struct header *header = NULL;
	pthread_mutex_lock(&spills.lock);
	for (struct file *file = spills.files; file < spills.files + MAX_FILES; file++) {
		if (file->mapping)
			continue;
		file->fd = fd;
		header = map_file(file, bytes);
		break;
	}
	if (header)
		start_trimmer();
	pthread_mutex_unlock(&spills.lock);
	if (!header)
		close(fd);
	return header;
}

static struct header *resize_in_file(struct file *file, size_t bytes)
{
	pthread_mutex_lock(&spills.lock);
	struct header *header = map_file(file, bytes);
	pthread_mutex_unlock(&spills.lock);
	return header;
}

static struct header *resize_in_memory(struct header *header, size_t bytes)
{
	header = memory_resize(header, bytes, 1);
	*header = (struct header){bytes};
	return header;
}

static size_t bytes_for(size_t count, size_t size)
{
	size_t bytes = 0;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
		memory_exhausted();
	return bytes + sizeof(struct header);
}

void *spill_zeroed(size_t count, size_t size)
{
	size_t bytes = bytes_for(count, size);
	struct header *header = create_in_file(bytes);
	if (!header) {
		header = memory_zeroed(bytes, 1);
		header->bytes = bytes;
	}
	return header + 1;
}

void *spill_resize(void *items, size_t count, size_t size)
{
	size_t bytes = bytes_for(count, size);
	struct header *before = items ? (struct header *)items - 1 : NULL;
	struct file *file = before ? before->file : NULL;
	struct header *after = file ? resize_in_file(file, bytes) : create_in_file(bytes);
	if (file && after)
		return after + 1;
	if (!file && !after)
		return resize_in_memory(before, bytes) + 1;
	/* It moves to a file, or back from one that cannot grow. */
	after = after ? after : resize_in_memory(NULL, bytes);
	if (before)
		memcpy(after + 1, items, MIN(before->bytes, bytes) - sizeof(*before));
	spill_free(items);
	return after + 1;
}

void *spill_grow(void *items, size_t count, size_t size)
{
	/* The capacity is implied: the next power of two. */
	if ((count & (count - 1)) == 0)
		items = spill_resize(items, MAX(count * 2, 1), size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void spill_free(void *items)
{
	struct header *header = items ? (struct header *)items - 1 : NULL;
	struct file *file = header ? header->file : NULL;
	if (!file) {
		free(header);
		return;
	}
	pthread_mutex_lock(&spills.lock);
	munmap(file->mapping, file->bytes);
	close(file->fd);
	file->mapping = NULL;
	pthread_mutex_unlock(&spills.lock);
}
