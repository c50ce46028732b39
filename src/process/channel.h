/* The channel is the host's end of the shared memory. Nothing that is read from it is trusted. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/text.h"
#include "process/channel_socket.h"
#include "wire/wire.h"

struct channel {
	struct wire *wire;
	int fd;
	struct channel_socket socket;
	int doorbell_fd; /* readable after a thread has reached the breakpoint */
	pthread_t doorbell_thread;
	_Atomic bool closing;
	enum wire_frame_on frame_on;
	uint32_t turn;
	int64_t parked_ns;
	uint64_t positions[WIRE_RING_COUNT];
	bool damaged;
};

/* The storage must stay where it is until channel_finish(). */
bool channel_init(struct channel *channel, enum wire_frame_on frame_on, bool has_pictures, bool has_tallies,
                  struct error *error);
void channel_finish(struct channel *channel);

/* Makes a program load the hooks and the Vulkan layer, and the clocks if it is parked or pinned. */
bool channel_inject(const struct channel *channel, bool parks, struct strings *environment,
                    struct error *error);

/* Adds the library that counts draws. It has to be the last that is added, as it is to be called first. */
bool channel_inject_counters(struct strings *environment, struct error *error);

/* Hands over every published record. Its size and type are checked; its fields are not. */
void channel_drain(struct channel *channel, void (*take)(void *self, union wire_any_record *record),
                   void *self);

/* Begins a turn, and so releases a parked thread. See struct wire_breakpoint. */
void channel_set_breakpoint(struct channel *channel, uint32_t stream, uint64_t limit, bool parks);
bool channel_breakpoint_reached(const struct channel *channel);
/*
 * For --no-vsync, this sets what the drivers read, and has the hooks do the rest. Call it before the launch.
 */
void channel_lift_vsync(struct channel *channel, struct strings *environment);
/* These two also come before the launch. The numbers rise, and both lists are within the wire's limits. */
void channel_pin_clock(struct channel *channel, double rate_hz);
void channel_order_pictures(struct channel *channel, const uint64_t *numbers, size_t count,
                            const struct strings *checkpoints);
/* Reports a visit to a checkpoint that only the host knows of. Each visit of either kind begins a round. */
void channel_ask_for_picture(struct channel *channel);
uint32_t channel_picture_round(const struct channel *channel);
void channel_forget_checkpoints(struct channel *channel);
void channel_ask_for_descriptions(struct channel *channel);
/* Call this only while the processes are stopped. */
void channel_add_parked_time(struct channel *channel, int64_t ns);
/* Returns the fault that a wrapper saw this process die of, or 0. */
int channel_death_of(const struct channel *channel, int pid);
/* Has the program write each line to that pipe at once, as to a terminal, so that ending it loses none. */
void channel_name_output(struct channel *channel, int fd, struct strings *environment);
