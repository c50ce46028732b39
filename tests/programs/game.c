/*
 * A game in outline. Beside what plant.c offers, which applies to the play:
 *
 * --script, its parts in order, with commas between. A part is KIND:MS:SPIN_US:TRIANGLES, and lasts for ever
 * if MS is 0. The kinds are `load`, which is still and uploads textures; `splash` and `play`, which move in
 * colours of their own; `menu`, which is still; and `more`, which goes on with the picture of the part before
 * it. It prints each kind.
 *
 * --remake-ms N destroys and remakes the window that often. --small-window 1 adds a small one that another
 * thread draws four times as often, and --hidden-window 1 a large one that is never mapped. --spin-cap-hz N
 * is a limiter that spins. --timer HOW runs a job of --timer-job-us, which holds the frame up, --pause-us
 * after the last one.
 */
#include <GL/glx.h>
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "plant.h"

enum {
	MAX_TRIANGLES = 20000,
	TEXTURE_SIDE = 512,
	FUTEX_WAITV_NUMBER = 449,
	FUTEX_OF_32_BITS = 2
};

struct part {
	char kind[16];
	long milliseconds, spin_us, triangles;
};

struct view {
	Display *display;
	Window window;
	GLXContext context;
};

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_job;

static int64_t now_ns(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static struct timespec as_timespec(int64_t ns)
{
	return (struct timespec){ns / 1000000000, ns % 1000000000};
}

static void open_view(struct view *view, int x, unsigned side, bool is_mapped)
{
	if (!view->display)
		view->display = XOpenDisplay(NULL);
	if (!view->display)
		plant_fail("cannot open the display");
	Window root = DefaultRootWindow(view->display);
	XVisualInfo *visual =
		glXChooseVisual(view->display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, None});
	if (!visual)
		plant_fail("no GLX visual");
	XSetWindowAttributes attributes = {
		.colormap = XCreateColormap(view->display, root, visual->visual, AllocNone)};
	view->window = XCreateWindow(view->display, root, x, 0, side, side, 0, visual->depth, InputOutput,
	                             visual->visual, CWColormap | CWBorderPixel, &attributes);
	if (is_mapped)
		XMapWindow(view->display, view->window);
	if (!view->context)
		view->context = glXCreateContext(view->display, visual, NULL, True);
	XFree(visual);
	glXMakeCurrent(view->display, view->window, view->context);
}

static void *draw_other_window(void *unused)
{
	struct view view = {0};
	bool is_hidden = plant_number("hidden-window", 0);
	open_view(&view, 300, is_hidden ? 256 : 32, !is_hidden);
	for (;;) {
		glClearColor(0, 1, 0, 1);
		glClear(GL_COLOR_BUFFER_BIT);
		glXSwapBuffers(view.display, view.window);
		usleep(1000);
	}
	return NULL;
}

static void wait_on_posix_timer(struct timespec length)
{
	static timer_t timer;
	static bool is_made;
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	if (!is_made && timer_create(CLOCK_MONOTONIC,
	                             &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1},
	                             &timer) != 0)
		plant_fail("cannot make a timer");
	is_made = true;
	timer_settime(timer, 0, &(struct itimerspec){.it_value = length}, NULL);
	if (sigwaitinfo(&signals, NULL) < 0)
		plant_fail("sigwaitinfo was interrupted");
}

static void wait_on_futex(int64_t pause_ns, bool is_vector)
{
	static uint32_t word;
	struct {
		uint64_t value, address;
		uint32_t flags, reserved;
	} waiter = {.address = (uintptr_t)&word, .flags = FUTEX_OF_32_BITS};
	struct timespec time = as_timespec(is_vector ? now_ns() + pause_ns : pause_ns);
	if (is_vector)
		syscall(FUTEX_WAITV_NUMBER, &waiter, 1, 0, &time, CLOCK_MONOTONIC);
	else
		syscall(SYS_futex, &word, FUTEX_WAIT, 0, &time);
	if (errno != ETIMEDOUT)
		plant_fail("the futex did not time out");
}

static void wait_on_ntsync(int64_t pause_ns)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	int64_t arguments[5] = {now.tv_sec * INT64_C(1000000000) + now.tv_nsec + pause_ns};
	if (ioctl(-1, _IOWR('N', 0x82, arguments), arguments) == 0 || errno != ETIMEDOUT)
		plant_fail("ntsync failed");
}

/* None of these tries again after EINTR, as many a worker does not. */
static void pause_by(const char *how, int64_t pause_ns)
{
	static int timer = -1;
	static int epoll = -1;
	struct itimerspec setting = {.it_value = as_timespec(pause_ns)};
	uint64_t expiries = 0;
	if (timer < 0) {
		timer = timerfd_create(CLOCK_MONOTONIC, 0);
		epoll = epoll_create1(0);
	}
	if (strcmp(how, "timerfd") == 0)
		timerfd_settime(timer, 0, &setting, NULL);
	/* Straight to the kernel, as Go's run-time library goes. */
	if (strcmp(how, "raw") == 0)
		syscall(SYS_timerfd_settime, timer, 0, &setting, NULL);
	if ((strcmp(how, "timerfd") == 0 || strcmp(how, "raw") == 0) &&
	    read(timer, &expiries, sizeof(expiries)) < 0)
		plant_fail("the timer failed");
	if (strcmp(how, "posix") == 0)
		wait_on_posix_timer(setting.it_value);
	if (strcmp(how, "poll") == 0 && poll(NULL, 0, (int)(pause_ns / 1000000)) != 0)
		plant_fail("poll was interrupted");
	if (strcmp(how, "epoll") == 0 &&
	    epoll_wait(epoll, &(struct epoll_event){0}, 1, (int)(pause_ns / 1000000)) != 0)
		plant_fail("epoll_wait was interrupted");
	if (strcmp(how, "select") == 0 &&
	    select(0, NULL, NULL, NULL, &(struct timeval){0, pause_ns / 1000}) != 0)
		plant_fail("select was interrupted");
	if (strcmp(how, "futex") == 0 || strcmp(how, "waitv") == 0)
		wait_on_futex(pause_ns, strcmp(how, "waitv") == 0);
	if (strcmp(how, "ntsync") == 0)
		wait_on_ntsync(pause_ns);
}

static void *do_jobs(void *unused)
{
	for (;;) {
		pause_by(plant_text("timer", ""), plant_number("pause-us", 45000) * 1000);
		has_job = true;
		pthread_mutex_lock(&world);
		plant_spin(plant_number("timer-job-us", 0));
		has_job = false;
		pthread_mutex_unlock(&world);
	}
	return NULL;
}

static void wait_for_job(void)
{
	while (has_job) {
		pthread_mutex_lock(&world);
		pthread_mutex_unlock(&world);
	}
}

static void spin_to_cap(void)
{
	static int64_t next_ns;
	long rate = plant_number("spin-cap-hz", 0);
	if (rate == 0)
		return;
	next_ns += 1000000000 / rate;
	if (next_ns < now_ns())
		next_ns = now_ns();
	while (now_ns() < next_ns)
		continue;
}

static void upload_now_and_then(long frame)
{
	static uint32_t texels[TEXTURE_SIDE * TEXTURE_SIDE];
	if (frame % 8 == 0)
		glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, TEXTURE_SIDE, TEXTURE_SIDE, 0, GL_RGBA,
		             GL_UNSIGNED_BYTE, texels);
}

/* The background tells the kinds apart, and a bar crosses it where they move. */
static void draw(const char *picture, long triangles)
{
	static float nothing[MAX_TRIANGLES * 3 * 2];
	bool moves = strcmp(picture, "play") == 0 || strcmp(picture, "splash") == 0;
	glClearColor(strcmp(picture, "splash") == 0 ? 0.9F : 0.1F, 0.2F,
	             strcmp(picture, "play") == 0 ? 0.8F : 0.2F, 1);
	glClear(GL_COLOR_BUFFER_BIT);
	glEnable(GL_SCISSOR_TEST);
	glScissor(moves ? (int)(now_ns() / 7000000 % 112) : 0, 0, 16, 128);
	glClearColor(1, 1, 1, 1);
	glClear(GL_COLOR_BUFFER_BIT);
	glDisable(GL_SCISSOR_TEST);
	glEnableClientState(GL_VERTEX_ARRAY);
	glVertexPointer(2, GL_FLOAT, 0, nothing);
	if (triangles > 0)
		glDrawArrays(GL_TRIANGLES, 0,
		             3 * (GLsizei)(triangles < MAX_TRIANGLES ? triangles : MAX_TRIANGLES));
}

static void remake_if_due(struct view *view)
{
	static int64_t made_ns;
	int64_t period_ns = plant_number("remake-ms", 0) * INT64_C(1000000);
	if (!made_ns)
		made_ns = now_ns();
	if (!period_ns || now_ns() - made_ns < period_ns)
		return;
	glXMakeCurrent(view->display, None, NULL);
	XDestroyWindow(view->display, view->window);
	open_view(view, 0, 128, true);
	made_ns = now_ns();
}

/* Returns false when the program is to end. */
static bool show(struct view *view, const struct part *part, const char *picture)
{
	static long played_frames;
	int64_t end_ns = part->milliseconds ? now_ns() + part->milliseconds * INT64_C(1000000) : INT64_MAX;
	puts(part->kind);
	for (long frame = 1; now_ns() < end_ns; frame++) {
		if (strcmp(picture, "play") == 0 && !plant_frame(++played_frames))
			return false;
		if (strcmp(part->kind, "load") == 0)
			upload_now_and_then(frame);
		plant_spin(part->spin_us);
		wait_for_job();
		spin_to_cap();
		remake_if_due(view);
		draw(picture, part->triangles);
		glXSwapBuffers(view->display, view->window);
	}
	return true;
}

static const char *read_part(const char *script, struct part *part)
{
	long *const numbers[] = {&part->milliseconds, &part->spin_us, &part->triangles};
	size_t length = strcspn(script, ":");
	char *rest = (char *)script + length;
	snprintf(part->kind, sizeof(part->kind), "%.*s", (int)length, script);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
		if (*rest != ':')
			plant_fail("a part is KIND:MS:SPIN_US:TRIANGLES");
		*numbers[i] = strtol(rest + 1, &rest, 10);
	}
	return rest + (*rest == ',');
}

int main(int count, char **arguments)
{
	struct view view = {0};
	struct part part;
	char picture[sizeof(part.kind)] = "";
	pthread_t thread;
	sigset_t signals;
	plant_init(count, arguments);
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	XInitThreads();
	open_view(&view, 0, 128, true);
	if (plant_number("small-window", 0) || plant_number("hidden-window", 0))
		pthread_create(&thread, NULL, draw_other_window, NULL);
	if (plant_text("timer", NULL))
		pthread_create(&thread, NULL, do_jobs, NULL);
	for (const char *script = plant_text("script", "play:0:2000:100"); *script;) {
		script = read_part(script, &part);
		if (strcmp(part.kind, "more") != 0)
			memcpy(picture, part.kind, sizeof(picture));
		if (!show(&view, &part, picture))
			break;
	}
	/* The other threads are still drawing. */
	_exit(plant_finish());
}
