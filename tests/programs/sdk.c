/*
 * A simulation with no graphics, marked with the SDK. Beside what plant.c offers, in a scope "planted":
 * --physics-us and --render-us; --spike-at N, a frame with slow physics; --extra-us, a scope more;
 * --combat-at N, a phase with slower physics; --marks 0; --workers N, threads with 1000 scopes each;
 * --child N, which forks so often; --burst N scopes a frame; --label TEXT, a scope of that name; --stray 1,
 * an end and a value that are wrong; --stop-host-at N, which stops framelab for a flood; --marker PATH, to
 * write to.
 */
#include <fcntl.h>
#include <framelab/trace.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plant.h"

enum {
	MAX_WORKERS = 200,
	JOBS = 1000
};

static void *do_jobs(void *number)
{
	char name[32];
	snprintf(name, sizeof(name), "worker %ld", (long)number);
	FRAMELAB_THREAD_NAME(name);
	for (int i = 0; i < JOBS; i++) {
		/* One address, and two names. */
		snprintf(name, sizeof(name), "job %s", i % 2 ? "odd" : "even");
		FRAMELAB_SCOPE(name);
	}
	return NULL;
}

static void run_workers(long count)
{
	pthread_t threads[MAX_WORKERS];
	for (long i = 0; i < count && i < MAX_WORKERS; i++)
		pthread_create(&threads[i], NULL, do_jobs, (void *)i);
	for (long i = 0; i < count && i < MAX_WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void run_child(void)
{
	FRAMELAB_SCOPE("forking");
	if (fork() == 0) {
		do_jobs(NULL);
		_exit(0);
	}
	wait(NULL);
}

static void burst(long count)
{
	for (long i = 0; i < count; i++) {
		FRAMELAB_SCOPE("tiny");
	}
}

/* The channel's path has framelab's id. */
static void flood_while_host_is_stopped(void)
{
	const char *path = getenv("FRAMELAB_CHANNEL");
	if (!path)
		plant_fail("framelab is not there");
	pid_t host = (pid_t)strtol(path + strlen("/proc/"), NULL, 10);
	kill(host, SIGSTOP);
	for (long i = 0; i < 10000000; i++)
		FRAMELAB_COUNTER("flood", i);
	kill(host, SIGCONT);
}

static void update(long frame)
{
	FRAMELAB_SCOPE("update");
	long physics_us =
		plant_number("physics-us", 200) * (frame >= plant_number("combat-at", INT32_MAX) ? 4 : 1);
	FRAMELAB_BEGIN("physics");
	plant_spin(physics_us);
	usleep(frame == plant_number("spike-at", 0) ? 400000 : 0);
	FRAMELAB_END();
	if (!plant_text("extra-us", NULL))
		return;
	FRAMELAB_SCOPE("extra");
	plant_spin(plant_number("extra-us", 0));
}

static void simulate(long frame)
{
	if (plant_text("combat-at", NULL))
		FRAMELAB_PHASE(frame < plant_number("combat-at", 0) ? "walk" : "combat");
	update(frame);
	FRAMELAB_BEGIN(plant_text("label", "render"));
	plant_spin(plant_number("render-us", 100));
	FRAMELAB_END();
	FRAMELAB_COUNTER("entities", frame);
	FRAMELAB_COUNTER("draws", plant_number("draws", 12));
	FRAMELAB_DURATION("GPU", "shadows", 5000000);
	if (frame % 10 == 0)
		FRAMELAB_INSTANT("spawn");
	burst(plant_number("burst", 0));
	if (frame == plant_number("stop-host-at", 0))
		flood_while_host_is_stopped();
}

static bool planted(long frame)
{
	FRAMELAB_SCOPE("planted");
	return plant_frame(frame);
}

int main(int count, char **arguments)
{
	plant_init(count, arguments);
	int marker = plant_text("marker", NULL) ? open(plant_text("marker", ""), O_WRONLY) : -1;
	printf("recording: %d\n", FRAMELAB_IS_RECORDING());
	FRAMELAB_THREAD_NAME("simulation");
	run_workers(plant_number("workers", 0));
	for (long i = plant_number("child", 0); i > 0; i--)
		run_child();
	if (plant_number("stray", 0)) {
		FRAMELAB_END();
		FRAMELAB_COUNTER("entities", NAN);
	}
	for (long frame = 1; planted(frame); frame++) {
		dprintf(marker, "B|%d|marked\n", getpid());
		simulate(frame);
		dprintf(marker, "C|%d|level|%ld\n", getpid(), frame);
		dprintf(marker, "E\n");
		/* Around the mark, as a scope around a present is. */
		FRAMELAB_SCOPE("finish");
		if (plant_number("marks", 1))
			FRAMELAB_FRAME();
	}
	return plant_finish();
}
