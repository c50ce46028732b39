#include "base/spill.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"

/* The results need the disk more. They grow to about twice the size of the largest array. */
#define DISK_FACTOR 3
#define SPARED_DISK_BYTES (UINT64_C(1) << 30)
/* Of framelab's own CPU time, in which a pass touches a few megabytes. */
#define TRIM_PERIOD_NS 2000000
enum {
	MAX_FILES = 256 /* each keeps a descriptor */
};

struct spill_file {
	void *mapping; /* NULL while the place is free */
	size_t bytes;
	int fd;
};

static struct {
	pthread_mutex_t lock; /* keeps the trimmer from an address that has become something else */
	int folder_fd;
	bool has_trimmer;
	struct spill_file files[MAX_FILES];
} spills = {.lock = PTHREAD_MUTEX_INITIALIZER, .folder_fd = -1};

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
		for (const struct spill_file *file = spills.files; file < spills.files + MAX_FILES; file++) {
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
	if (spills.has_trimmer)
		return;
	if (!thread_start(&thread, trim, NULL))
		return;
	spills.has_trimmer = true;
	pthread_detach(thread);
}

/* Blocks are reserved first: a write to a mapping that finds the disk full would end with SIGBUS. */
static bool map_file(struct spill_file *file, size_t bytes)
{
	struct statfs disk;
	if (fstatfs(file->fd, &disk) != 0)
		return false;
	if ((uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize < DISK_FACTOR * bytes + SPARED_DISK_BYTES)
		return false;
	if (fallocate(file->fd, 0, 0, (off_t)bytes) != 0)
		return false;
	void *mapping = NULL;
	if (file->mapping)
		mapping = mremap(file->mapping, file->bytes, bytes, MREMAP_MAYMOVE);
	else
		mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (mapping == MAP_FAILED)
		return false;
	file->mapping = mapping;
	file->bytes = bytes;
	return true;
}

static struct spill_file *map_in_free_place(int fd, size_t bytes)
{
	for (struct spill_file *file = spills.files; file < spills.files + MAX_FILES; file++) {
		if (file->mapping)
			continue;
		file->fd = fd;
		return map_file(file, bytes) ? file : NULL;
	}
	return NULL;
}

struct spill_file *spill_file_create(size_t bytes)
{
	if (spills.folder_fd < 0)
		return NULL;
	int fd = openat(spills.folder_fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return NULL;
	/* A copy on write would need blocks beyond the reserved ones. */
	ioctl(fd, FS_IOC_SETFLAGS, &(int){FS_NOCOW_FL});
	pthread_mutex_lock(&spills.lock);
	struct spill_file *file = map_in_free_place(fd, bytes);
	if (file)
		start_trimmer();
	pthread_mutex_unlock(&spills.lock);
	if (!file)
		close(fd);
	return file;
}

void *spill_file_data(const struct spill_file *file)
{
	return file->mapping;
}

bool spill_file_resize(struct spill_file *file, size_t bytes)
{
	pthread_mutex_lock(&spills.lock);
	bool is_resized = map_file(file, bytes);
	pthread_mutex_unlock(&spills.lock);
	return is_resized;
}

void spill_file_destroy(struct spill_file *file)
{
	pthread_mutex_lock(&spills.lock);
	munmap(file->mapping, file->bytes);
	close(file->fd);
	file->mapping = NULL;
	pthread_mutex_unlock(&spills.lock);
}
