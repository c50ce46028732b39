#include "target/clock/shift.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "wire/attach.h"

#define SECOND_NS INT64_C(1000000000)

enum {
	PAGE_BITS = 12,
	REMEMBERED_PAGES = 256
};

static const struct wire_header *header;

__attribute__((constructor)) static void attach(void)
{
	int saved = errno;
	header = wire_attach(sizeof(*header));
	errno = saved;
}

static const char *library_at(const void *address)
{
#if __GLIBC_PREREQ(2, 35)
	/* Takes no lock, so it is safe in a signal handler, as reading a clock has to be. */
	struct dl_find_object found;
	return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map->l_name : "";
#else
	Dl_info info;
	return dladdr(address, &info) && info.dli_fname ? info.dli_fname : "";
#endif
}

static bool is_system_library(const char *path)
{
	static const char *const parts[] = {
		"_dri.so",    "/libgallium", "/libvulkan",   "/libVkLayer", "/amdvlk",       "/libGL.",
		"/libGLX",    "/libEGL",     "/libGLES",     "/libnvidia",  "/libcuda",      "/libmali",
		"/libdrm",    "/libgbm",     "/libLLVM",     "/libX11",     "/libxcb",       "/libwayland-",
		"/libasound", "/libpulse",   "/libpipewire", "/libspa-",    "/libframelab-", "_drv_video.so",
	};
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++) {
		if (strstr(path, parts[i]))
			return true;
	}
	return false;
}

static bool keeps_real_time(const void *caller)
{
	/* page << 1 | answer */
	static _Atomic uintptr_t remembered[REMEMBERED_PAGES];
	uintptr_t page = (uintptr_t)caller >> PAGE_BITS;
	_Atomic uintptr_t *place = &remembered[page % REMEMBERED_PAGES];
	uintptr_t entry = atomic_load_explicit(place, memory_order_relaxed);
	if (entry >> 1 != page) {
		entry = page << 1 | is_system_library(library_at(caller));
		atomic_store_explicit(place, entry, memory_order_relaxed);
	}
	return entry & 1;
}

int64_t shift_ns(clockid_t clock, const void *caller)
{
	int64_t parked_ns = header ? header->gate.parked_ns : 0;
	bool is_cpu_time = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
	return parked_ns == 0 || is_cpu_time || keeps_real_time(caller) ? 0 : parked_ns;
}

struct timespec timespec_plus(struct timespec time, int64_t ns)
{
	struct timespec sum = {.tv_nsec = time.tv_nsec + ns % SECOND_NS};
	int carry = (sum.tv_nsec >= SECOND_NS) - (sum.tv_nsec < 0);
	sum.tv_nsec -= carry * SECOND_NS;
	/* A malformed time must still be refused by its receiver, and "never" must not wrap around. */
	if (time.tv_nsec < 0 || time.tv_nsec >= SECOND_NS ||
	    __builtin_add_overflow(time.tv_sec, ns / SECOND_NS + carry, &sum.tv_sec))
		return time;
	return sum;
}

int shift_read(clockid_t clock, struct timespec *time, const void *caller)
{
	int64_t shift = 0;
	/* A coarse clock lags by up to a tick, so less parked time it could step backwards. */
	if (clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE)
		clock = clock == CLOCK_MONOTONIC_COARSE ? CLOCK_MONOTONIC : CLOCK_REALTIME;
	do {
		shift = shift_ns(clock, caller);
		if (NEXT(clock_gettime)(clock, time) != 0)
			return -1;
	} while (shift != shift_ns(clock, caller));
	*time = timespec_plus(*time, -shift);
	return 0;
}
