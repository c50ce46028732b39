/* What differs in 32-bit code: how C++ returns a time, glibc's first versions, and system calls. */
#include <errno.h>
#include <framelab/trace.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __i386__
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.0\n"
        ".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.0\n"
        ".symver pthread_cond_timedwait, pthread_cond_timedwait@GLIBC_2.0");
#define READ_CLOCK SYS_clock_gettime64
#define FUTEX SYS_futex_time64
#else
#define READ_CLOCK SYS_clock_gettime
#define FUTEX SYS_futex
#endif

struct time_point {
	int64_t ns;
};

/* framelab provides it here, in place of libstdc++. */
struct time_point steady_clock_now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv")
	__attribute__((weak));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;

static void *wake(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_cond_signal(&condition);
	pthread_mutex_unlock(&mutex);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	pthread_cond_init(&condition, NULL);
	pthread_mutex_lock(&mutex);
	pthread_create(&thread, NULL, wake, NULL);
	if (pthread_cond_timedwait(&condition, &mutex, &(struct timespec){.tv_sec = INT32_MAX}) != 0)
		return 1;
	for (int frame = 0; frame < 30; frame++) {
		int64_t now[2] = {0};
		int word = 0;
		syscall(READ_CLOCK, CLOCK_MONOTONIC, now);
		printf("time %" PRId64 " %" PRId64 "\n", now[0] * 1000000000 + now[1], steady_clock_now().ns);
		now[1] += 5000000;
		if (syscall(FUTEX, &word, FUTEX_WAIT_BITSET_PRIVATE, 0, now, NULL, FUTEX_BITSET_MATCH_ANY) ==
		            0 ||
		    errno != ETIMEDOUT)
			return 1;
		FRAMELAB_FRAME();
	}
	return 0;
}
