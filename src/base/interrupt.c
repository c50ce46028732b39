#include "base/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/eventfd.h>

#include "base/units.h"

#define MIN_PAUSE_NS (120 * MILLISECOND_NS)

static volatile sig_atomic_t requests;
static volatile sig_atomic_t resumptions;
static int event_fd = -1;

static void on_signal(int signal_number)
{
	int saved = errno;
	requests++;
	eventfd_write(event_fd, 1);
	errno = saved;
}

static void on_resumption(int signal_number)
{
	resumptions++;
}

void interrupt_install(void)
{
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
	struct sigaction hangup;
	event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sigfillset(&action.sa_mask);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_resumption, .sa_flags = SA_RESTART}, NULL);
	/* Under nohup, the terminal's end is no request. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
}

int interrupt_count(void)
{
	return requests;
}

int interrupt_descriptor(void)
{
	return event_fd;
}

int interrupt_resumptions(void)
{
	static int signals_seen, pauses;
	static int64_t last_call_ns;
	int signals = resumptions;
	int64_t now_ns = monotonic_ns();
	/* timeout(1) and service managers send SIGCONT to a process that was never stopped. */
	if (signals != signals_seen && now_ns - last_call_ns >= MIN_PAUSE_NS)
		pauses++;
	signals_seen = signals;
	last_call_ns = now_ns;
	return pauses;
}
