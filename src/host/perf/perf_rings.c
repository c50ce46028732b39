#include "host/perf/perf_rings.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

enum {
	/* What all CPUs share: as much as may be locked by default, and more where that is allowed. */
	MAX_BYTES = 32 << 20,
	MIN_RING_BYTES = 1 << 16,
};

static int open_all(struct perf_rings *rings, struct perf_event_attr *attributes, long cpus,
                    size_t data_bytes)
{
	for (long cpu = 0; cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd < 0 && errno == ENODEV) /* it is offline */
			continue;
		if (fd < 0)
			return errno;
		void *page = mmap(NULL, (size_t)getpagesize() + data_bytes, PROT_READ | PROT_WRITE,
		                  MAP_SHARED, fd, 0);
		if (page == MAP_FAILED) {
			close(fd);
			return ENOMEM;
		}
		*ARRAY_APPEND(rings->items, rings->count) =
			(struct perf_ring){.fd = fd, .page = page, .data_bytes = data_bytes};
	}
	return rings->count > 0 ? 0 : ENODEV;
}

int perf_rings_open(struct perf_rings *rings, struct perf_event_attr attributes)
{
	long cpus = MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	size_t data_bytes = MAX_BYTES;
	int failure = ENOMEM;
	attributes.size = sizeof(attributes);
	attributes.sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	/* framelab itself never execs, so it is never seen. */
	attributes.disabled = attributes.enable_on_exec = attributes.inherit = true;
	attributes.sample_id_all = attributes.use_clockid = attributes.exclude_hv = true;
	attributes.clockid = CLOCK_MONOTONIC;
	while (data_bytes * (size_t)cpus > MAX_BYTES && data_bytes > MIN_RING_BYTES)
		data_bytes /= 2;
	for (; failure == ENOMEM && data_bytes >= MIN_RING_BYTES; data_bytes /= 2) {
		failure = open_all(rings, &attributes, cpus, data_bytes);
		if (failure)
			perf_rings_close(rings);
	}
	return failure;
}

void perf_rings_read(struct perf_rings *rings,
                     void (*take)(void *self, const struct perf_event_header *record), void *self)
{
	static uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];
	for (const struct perf_ring *ring = rings->items; ring && ring < rings->items + rings->count;
	     ring++) {
		const char *data = (const char *)ring->page + getpagesize();
		uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
		for (uint64_t tail = ring->page->data_tail; tail < head;) {
			size_t offset = tail % ring->data_bytes;
			const struct perf_event_header *record = (const void *)(data + offset);
			size_t room = ring->data_bytes - offset;
			if (record->size == 0 || record->size % sizeof(uint64_t) ||
			    record->size > head - tail)
				break;
			if (record->size > room) {
				memcpy(whole, record, room);
				memcpy((char *)whole + room, data, record->size - room);
				record = (const void *)whole;
			}
			take(self, record);
			tail += record->size;
		}
		__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	}
}

void perf_rings_close(struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->count; i++) {
		munmap(rings->items[i].page, (size_t)getpagesize() + rings->items[i].data_bytes);
		close(rings->items[i].fd);
	}
	free(rings->items);
	*rings = (struct perf_rings){0};
}
