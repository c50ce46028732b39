/*
 * Prints what a program can learn of time and chance, with the SDK's marks as frames. Options: --wait HOW
 * waits in each frame until --period-us after the last frame's deadline; --load HOW waits 50 ms before the
 * first frame; --pause HOW waits --pause-us from whenever it begins; --watchdog-ms N fails if another thread
 * sees no frame for that long.
 */
#include <fcntl.h>
#include <framelab/trace.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "plant.h"

static int64_t now_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static struct timespec as_timespec(int64_t ns)
{
	return (struct timespec){ns / 1000000000, ns % 1000000000};
}

static void wait_once(const char *how, int64_t deadline_ns, int64_t left_ns)
{
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	struct timespec deadline = as_timespec(deadline_ns);
	struct timespec date = as_timespec(now_ns(CLOCK_REALTIME) + left_ns);
	sem_t empty;
	uint64_t expiries = 0;
	if (strcmp(how, "absolute") == 0) {
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
	} else if (strcmp(how, "condition") == 0) {
		pthread_mutex_lock(&mutex);
		pthread_cond_timedwait(&never, &mutex, &date);
		pthread_mutex_unlock(&mutex);
	} else if (strcmp(how, "semaphore") == 0) {
		sem_init(&empty, 0, 0);
		sem_timedwait(&empty, &date);
	} else if (strcmp(how, "timer") == 0) {
		int timer = timerfd_create(CLOCK_MONOTONIC, 0);
		timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline}, NULL);
		if (read(timer, &expiries, sizeof(expiries)) < 0 || close(timer) != 0)
			plant_fail("the timer failed");
	} else if (strcmp(how, "rest") == 0) {
		usleep((useconds_t)(left_ns / 1000 + 1));
	} else if (strcmp(how, "naps") == 0) {
		usleep(1000);
	} else if (strcmp(how, "poll") == 0) {
		poll(NULL, 0, (int)(left_ns / 1000000 + 1));
	} else if (strcmp(how, "work") == 0) {
		plant_spin(500);
	} else if (strcmp(how, "yield") == 0) {
		sched_yield();
	}
}

static void wait_until(const char *how, int64_t deadline_ns)
{
	for (int64_t left_ns; how && (left_ns = deadline_ns - now_ns(CLOCK_MONOTONIC)) > 0;)
		wait_once(how, deadline_ns, left_ns);
}

static void print_chance(void)
{
	unsigned drawn[3] = {0};
	FILE *device = fopen("/dev/urandom", "re");
	if (getrandom(&drawn[0], sizeof(*drawn), 0) < 0 ||
	    read(open("/dev/urandom", O_RDONLY), &drawn[1], sizeof(*drawn)) < 0 || !device ||
	    fread(&drawn[2], sizeof(*drawn), 1, device) != 1 || fclose(device) != 0)
		plant_fail("there is no randomness");
	srand((unsigned)time(NULL) ^ (unsigned)getpid());
	printf("chance %u %u %u %d\n", drawn[0], drawn[1], drawn[2], rand());
}

static _Atomic int64_t last_frame_ns;

static void *watch(void *unused)
{
	for (;;) {
		wait_until("condition", now_ns(CLOCK_MONOTONIC) + 100000000);
		if (now_ns(CLOCK_MONOTONIC) - last_frame_ns >
		    plant_number("watchdog-ms", 0) * INT64_C(1000000))
			plant_fail("the watchdog barked");
	}
	return NULL;
}

int main(int count, char **arguments)
{
	plant_init(count, arguments);
	print_chance();
	wait_until(plant_text("load", NULL), now_ns(CLOCK_MONOTONIC) + 50000000);
	int64_t deadline_ns = now_ns(CLOCK_MONOTONIC);
	pthread_t watchdog;
	last_frame_ns = deadline_ns;
	if (plant_text("watchdog-ms", NULL))
		pthread_create(&watchdog, NULL, watch, NULL);
	for (long frame = 1; plant_frame(frame); frame++) {
		struct timeval day;
		last_frame_ns = now_ns(CLOCK_MONOTONIC);
		if (plant_is("pause", "once"))
			usleep((useconds_t)plant_number("pause-us", 0));
		else
			wait_until(plant_text("pause", NULL),
			           last_frame_ns + plant_number("pause-us", 0) * INT64_C(1000));
		wait_until(plant_text("wait", NULL),
		           deadline_ns += plant_number("period-us", 20000) * INT64_C(1000));
		gettimeofday(&day, NULL);
		printf("time %" PRId64 " %" PRId64 " %" PRId64 "\n", now_ns(CLOCK_MONOTONIC),
		       now_ns(CLOCK_REALTIME), day.tv_sec * INT64_C(1000000) + day.tv_usec);
		FRAMELAB_FRAME();
	}
	return plant_finish();
}
