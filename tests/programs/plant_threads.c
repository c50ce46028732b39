/*
 * Planted work with functions of its own, for the probes to name: --hot N; --hot-hitch N in every so many
 * frames, by --hot-hitch-every; --allocs N, and --worker-allocs N on another thread; --lock-us, for which
 * another thread holds a lock in each frame (--timed-lock 1: with a deadline), beside --quick-locks N that it
 * holds for a moment; --job-us, which the frame waits for; --game-thread-sleep-us, in a thread that feeds
 * this one.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "plant.h"

/* GCC would fold functions with the same code into one. */
#if __has_attribute(no_icf)
#define NAMED __attribute__((noinline, no_icf))
#else
#define NAMED __attribute__((noinline))
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, answered;
static void (*_Atomic errand)(long);
static long amount;

static inline __attribute__((always_inline)) void count_to(long thousands)
{
	uint64_t state = 1;
	for (long i = 0; i < thousands * 1000; i++) {
		state = state * 6364136223846793005U + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

NAMED static void planted_hot_function(long thousands)
{
	count_to(thousands);
}

NAMED static void planted_hitch_function(long thousands)
{
	count_to(thousands);
}

NAMED static void planted_allocations(long count)
{
	for (long i = 0; i < count; i++) {
		void *volatile memory = malloc(100);
		free(memory);
	}
}

static void allocate(long count)
{
	planted_allocations(count);
	sem_post(&answered);
}

static void do_job(long microseconds)
{
	plant_spin(microseconds);
	sem_post(&answered);
}

static void hold_lock(long microseconds)
{
	pthread_mutex_lock(&mutex);
	sem_post(&answered);
	usleep((useconds_t)microseconds);
	pthread_mutex_unlock(&mutex);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "helper");
	while (sem_wait(&asked) == 0)
		errand(amount);
	return NULL;
}

static void ask(void (*function)(long), long value)
{
	static pthread_t helper;
	if (value <= 0)
		return;
	if (!helper) {
		sem_init(&asked, 0, 0);
		sem_init(&answered, 0, 0);
		pthread_create(&helper, NULL, serve, NULL);
	}
	amount = value;
	errand = function;
	sem_post(&asked);
	sem_wait(&answered);
}

NAMED static void planted_slow_lock(long microseconds)
{
	ask(hold_lock, microseconds);
	if (plant_number("timed-lock", 0))
		pthread_mutex_timedlock(&mutex, &(struct timespec){.tv_sec = INT32_MAX});
	else
		pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

NAMED static void planted_quick_lock(void)
{
	ask(hold_lock, 20);
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static sem_t simulated, drawn;

static void *simulate(void *unused)
{
	for (;;) {
		usleep((useconds_t)plant_number("game-thread-sleep-us", 0));
		sem_wait(&drawn);
		sem_post(&simulated);
	}
	return NULL;
}

/* The presenting thread is a render thread, which a game thread feeds. */
static void await_game_thread(long frame)
{
	pthread_t thread;
	if (frame == 1) {
		sem_init(&simulated, 0, 0);
		sem_init(&drawn, 0, 1);
		pthread_create(&thread, NULL, simulate, NULL);
	}
	sem_wait(&simulated);
	sem_post(&drawn);
}

void plant_threads_frame(long frame)
{
	if (plant_number("game-thread-sleep-us", 0))
		await_game_thread(frame);
	planted_hot_function(plant_number("hot", 0));
	if (frame % plant_number("hot-hitch-every", INT32_MAX) == 0)
		planted_hitch_function(plant_number("hot-hitch", 0));
	planted_allocations(plant_number("allocs", 0));
	ask(allocate, plant_number("worker-allocs", 0));
	ask(do_job, plant_number("job-us", 0));
	for (long i = plant_number("quick-locks", 0); i > 0; i--)
		planted_quick_lock();
	planted_slow_lock(plant_number("lock-us", 0));
}
