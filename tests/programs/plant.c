#include "plant.h"

#include <fcntl.h>
#include <framelab/trace.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **options;
static int64_t longest_step_ns;
static void *volatile kept;

const char *plant_text(const char *name, const char *otherwise)
{
	for (char **option = options; option[0] && option[1]; option += 2) {
		if (strcmp(option[0] + 2, name) == 0)
			return option[1];
	}
	return otherwise;
}

long plant_number(const char *name, long otherwise)
{
	const char *text = plant_text(name, NULL);
	return text ? strtol(text, NULL, 10) : otherwise;
}

bool plant_is(const char *name, const char *value)
{
	return strcmp(plant_text(name, ""), value) == 0;
}

void plant_fail(const char *what)
{
	fprintf(stderr, "planted: %s\n", what);
	exit(1);
}

static int64_t read_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* A fixed amount of work, which a slow host stretches as it does real work. */
static void work(long thousands)
{
	uint64_t state = 1;
	for (long i = 0; i < thousands * 1000; i++) {
		state = state * 6364136223846793005U + 1;
		__asm__ volatile("" : "+r"(state));
	}
}

void plant_spin(long microseconds)
{
	int64_t end_ns =
		microseconds > 0 ? read_ns(CLOCK_THREAD_CPUTIME_ID) + microseconds * INT64_C(1000) : 0;
	while (end_ns && read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		work(1);
}

static void rest(long microseconds)
{
	if (microseconds > 0)
		usleep((useconds_t)microseconds);
}

static void *spin_for_ever(void *unused)
{
	for (;;)
		work(1000);
	return NULL;
}

static void take_memory(long kibibytes)
{
	if (kibibytes > 0)
		kept = mmap(NULL, (size_t)kibibytes << 10, PROT_READ | PROT_WRITE,
		            MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static void take_lock(const char *path, int flags)
{
	if (path && flock(open(path, O_RDWR | O_CREAT, 0600), LOCK_EX | flags) != 0)
		plant_fail("another instance is running");
}

/* The parent waits for the child, or leaves it behind as launchers do. */
static void fork_away(void)
{
	int status = 0;
	pid_t child = plant_text("fork", NULL) ? fork() : 0;
	if (child > 0 && plant_is("fork", "wait"))
		waitpid(child, &status, 0);
	if (child > 0)
		_exit(0);
}

void plant_init(int count, char **arguments)
{
	pthread_t thread;
	options = arguments + 1;
	if (count % 2 == 0)
		plant_fail("every option needs a value");
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	if (!plant_number("buffered", 0))
		setvbuf(stdout, NULL, _IOLBF, 0);
	if (plant_text("locale", NULL) && !setlocale(LC_ALL, plant_text("locale", NULL)))
		plant_fail("no such locale");
	if (plant_number("close-descriptors", 0))
		closefrom(3);
	if (plant_number("ignore-sigterm", 0))
		signal(SIGTERM, SIG_IGN);
	fork_away();
	take_lock(plant_text("lock", NULL), LOCK_NB);
	take_lock(plant_text("wait-for-lock", NULL), 0);
	take_memory(plant_number("memory-kib", 0));
	if (plant_number("busy-thread", 0))
		pthread_create(&thread, NULL, spin_for_ever, NULL);
}

/* A frame limiter as games write them: absolute deadlines, given up when missed. */
static void wait_for_tick(long rate)
{
	static int64_t next_ns;
	int64_t period_ns = 1000000000 / rate;
	int64_t now_ns = read_ns(CLOCK_MONOTONIC);
	next_ns = next_ns + period_ns < now_ns ? now_ns : next_ns + period_ns;
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
	                &(struct timespec){next_ns / 1000000000, next_ns % 1000000000}, NULL);
}

static void watch_clock(void)
{
	static int64_t last_ns;
	int64_t now_ns = read_ns(CLOCK_MONOTONIC);
	if (last_ns && now_ns < last_ns)
		plant_fail("the clock went backwards");
	if (last_ns && now_ns - last_ns > longest_step_ns)
		longest_step_ns = now_ns - last_ns;
	last_ns = now_ns;
	if (longest_step_ns > plant_number("most-step-ms", 1000000) * INT64_C(1000000))
		plant_fail("the clock jumped");
}

/* It holds still afterwards, so that what framelab reads there is exact. */
static void visit_menu(long frame)
{
	FRAMELAB_COUNTER("objects", plant_number("leak-objects", 0) ? frame : 7);
	FRAMELAB_INSTANT("menu");
	rest(50000);
}

/*
 * --knob HOW spins for as many microseconds as the knob "spin" says. It asks for it in `every` frame, or only
 * `once`. It may keep the `highest` value so far, or follow it `slowly`.
 */
static void follow_knob(long frame)
{
	static double spin_us;
	if (plant_is("knob", "every") || (plant_is("knob", "once") && frame == 1))
		spin_us = FRAMELAB_KNOB("spin", 100);
	if (plant_is("knob", "highest") && FRAMELAB_KNOB("spin", 100) > spin_us)
		spin_us = FRAMELAB_KNOB("spin", 100);
	if (plant_is("knob", "slowly"))
		spin_us += (FRAMELAB_KNOB("spin", 100) - spin_us) / (frame == 1 ? 1 : 12);
	plant_spin((long)spin_us);
}

bool plant_frame(long frame)
{
	long cap_hz = plant_number("cap-hz", 0);
	long hitch_every = plant_number("hitch-every", 0);
	long random_hitch_every = plant_number("random-hitch-every", 0);
	if (frame > plant_number("frames", INT32_MAX))
		return false;
	if (frame == plant_number("crash-at", 0))
		raise((int)plant_number("signal", SIGSEGV));
	while (frame == plant_number("hang-at", 0))
		pause();
	if (frame == plant_number("say-at", 0))
		puts(plant_text("say", "ready"));
	if (frame == plant_number("scribble-at", 0))
		pwrite(199, "scribble", 8, 0);
	watch_clock();
	work(plant_number("work", 0));
	plant_spin(plant_number("spin-us", 0));
	follow_knob(frame);
	plant_threads_frame(frame);
	rest(plant_number("sleep-us", 0) + frame * plant_number("decay-ns", 0) / 1000);
	take_memory(plant_number("leak-kib", 0));
	if (plant_number("leak-descriptors", 0) && dup(STDOUT_FILENO) < 0)
		plant_fail("out of descriptors");
	if (frame % plant_number("visit-every", INT32_MAX) == 0)
		visit_menu(frame);
	if (frame >= plant_number("slow-from", 0) && frame <= plant_number("slow-to", 0))
		rest(plant_number("slow-us", 0));
	if (frame <= plant_number("slow-start", 0))
		rest(plant_number("slow-start-ms", 30) * 1000);
	if (hitch_every && frame % hitch_every == 0)
		rest(plant_number("hitch-ms", 100) * 1000);
	if (random_hitch_every && arc4random_uniform((uint32_t)random_hitch_every) == 0)
		rest(plant_number("hitch-ms", 100) * 1000);
	if (cap_hz > 0)
		wait_for_tick(cap_hz);
	return true;
}

void plant_say_once(const char *line)
{
	static const char *last;
	if (line != last)
		puts(last = line);
}

int plant_finish(void)
{
	if (plant_text("last-words", NULL))
		puts(plant_text("last-words", NULL));
	return (int)plant_number("exit-code", 0);
}
