#include "target/clock/shift.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "wire/attach.h"

enum {
	PAGE_BITS = 12,
	REMEMBERED_PAGES = 256
};

/* Another library's constructor may read a clock before this one's has run. */
struct wire_header *shift_header(void)
{
	static struct wire_header *_Atomic header;
	static atomic_flag has_tried = ATOMIC_FLAG_INIT;
	if (!header && !atomic_flag_test_and_set(&has_tried)) {
		int saved = errno;
		header = wire_attach(sizeof(*header));
		errno = saved;
	}
	return header;
}

__attribute__((constructor)) static void attach_early(void)
{
	shift_header();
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
		"/libdbus-",  "/libsystemd", "/libudev",     "/libresolv",  "/libnss",       "/libssl",
		"/libcrypto", "/libgnutls",  "/libgcrypt",   "/libsodium",  "/libuuid",      "/libjack",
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

bool shift_concerns(clockid_t clock, const void *caller)
{
	return clock >= 0 && clock <= CLOCK_TAI && clock != CLOCK_PROCESS_CPUTIME_ID &&
	       clock != CLOCK_THREAD_CPUTIME_ID && !keeps_real_time(caller);
}

static int64_t parked_ns(void)
{
	return shift_header() ? shift_header()->gate.parked_ns : 0;
}

int64_t shift_ns(clockid_t clock, const void *caller)
{
	int64_t shift = parked_ns();
	return shift != 0 && shift_concerns(clock, caller) ? shift : 0;
}

int64_t shift_running_ns(void)
{
	struct timespec now = {0};
	int64_t shift = 0;
	do {
		shift = parked_ns();
		NEXT(clock_gettime)(CLOCK_MONOTONIC, &now);
	} while (shift != parked_ns());
	return now.tv_sec * SECOND_NS + now.tv_nsec - shift;
}

int64_t timespec_length_ns(const struct timespec *length)
{
	return length && length->tv_sec >= 0 && length->tv_sec < INT32_MAX && length->tv_nsec >= 0 &&
	                       length->tv_nsec < SECOND_NS
	               ? length->tv_sec * SECOND_NS + length->tv_nsec
	               : -1;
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

int shift_read(clockid_t clock, struct timespec *time, struct reader reader)
{
	const void *caller = reader.caller;
	int64_t shift = 0;
	if (pin_applies(clock, caller)) {
		*time = pin_to_clock(clock, pin_read_ns(reader));
		return 0;
	}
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
