/* The state of the simulated GPU, in the file that SIMULATED_GPU names. Its layer and the stand-in NVML share
 * it. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SIMULATED_GPU_NAME "Simulated GPU"
#define BUCKET_NS INT64_C(10000000)

enum {
	BUCKET_COUNT = 512,
	TOP_CLOCK_MHZ = 2000
};

/* Zeroed storage is an idle GPU at its top clock. */
struct simulated_gpu {
	int64_t busy_until_ns;
	int64_t governed_bucket; /* the first that the clock has not followed yet */
	double clock_drop;       /* a share of the top clock */
	struct bucket {
		int64_t number, busy_ns;
	} buckets[BUCKET_COUNT];
};

static inline int64_t simulated_now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Returns NULL without the variable. */
static inline struct simulated_gpu *simulated_gpu_open(void)
{
	static struct simulated_gpu *gpu;
	const char *path = getenv("SIMULATED_GPU");
	if (gpu || !path)
		return gpu;
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || ftruncate(fd, sizeof(*gpu)) != 0)
		abort();
	gpu = mmap(NULL, sizeof(*gpu), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	return gpu;
}

static inline double simulated_gpu_load(const struct simulated_gpu *gpu, int64_t first_bucket, int64_t count)
{
	double busy_ns = 0;
	for (int64_t number = first_bucket; number < first_bucket + count; number++) {
		const struct bucket *bucket = &gpu->buckets[number % BUCKET_COUNT];
		busy_ns += bucket->number == number ? (double)bucket->busy_ns : 0;
	}
	return busy_ns / (double)(count * BUCKET_NS);
}
