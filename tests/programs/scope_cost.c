/* Prints what a scope and two clock reads cost, or with a rate in its argument, makes scopes for 2 s. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef TRACY_ENABLE
#include <tracy/Tracy.hpp>
#define SCOPE(name) ZoneScopedN(name)
#else
#include <framelab/trace.h>
#define SCOPE(name) FRAMELAB_SCOPE(name)
#endif

enum {
	BATCH = 20000,
	BATCHES = 101
};

static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void make_scopes(void)
{
	/* Or the loop itself would cost more than a scope that is not recorded. */
#pragma GCC unroll 8
	for (int i = 0; i < BATCH; i++) {
		SCOPE("update particles");
		__asm__ volatile("" ::: "memory");
	}
}

static void read_clocks(void)
{
	for (int i = 0; i < BATCH * 2; i++)
		now_ns();
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ns(void (*batch)(void))
{
	double costs[BATCHES];
	for (int i = 0; i < BATCHES; i++) {
		long long begin_ns = now_ns();
		batch();
		costs[i] = (double)(now_ns() - begin_ns) / BATCH;
		/* A program does other work between its scopes, in which a tracer catches up. */
		while (now_ns() < begin_ns + 4000000)
			continue;
	}
	qsort(costs, BATCHES, sizeof(*costs), compare);
	return costs[BATCHES / 2];
}

int main(int count, char **arguments)
{
	long long rate = count > 1 ? strtoll(arguments[1], NULL, 10) : 0;
	long long begin_ns = now_ns();
	for (long long made = 0; made < rate * 2; made += BATCH) {
		while (now_ns() < begin_ns + made * 1000000000LL / rate)
			continue;
		make_scopes();
	}
	if (rate)
		printf("took_ns %lld\n", now_ns() - begin_ns);
	else
		printf("scope_ns %.3f\nclocks_ns %.3f\n", median_ns(make_scopes), median_ns(read_clocks));
	return 0;
}
