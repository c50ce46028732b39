#include "process/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/words.h"
#include "process/installation.h"
#include "wire/ring.h"

#define LAYER_NAME "VK_LAYER_FRAMELAB_frames"

static void wake(_Atomic uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* The program can keep no descriptor, and poll() can watch no futex. This thread joins the two. */
static void *relay_doorbell(void *self)
{
	struct channel *channel = self;
	_Atomic uint32_t *doorbell = &channel->wire->header.doorbell;
	for (uint32_t seen = 0; !channel->closing;) {
		/* The time-out only matters if the program overwrites the word just as the channel closes. */
		syscall(SYS_futex, doorbell, FUTEX_WAIT, seen, &(struct timespec){.tv_sec = 5}, NULL, 0);
		if (*doorbell != seen) {
			seen = *doorbell;
			eventfd_write(channel->doorbell_fd, 1);
		}
	}
	return NULL;
}

/* Returns MAP_FAILED on failure. */
static void *map_wire(const struct channel *channel, off_t size)
{
	if (channel->fd < 0 || channel->doorbell_fd < 0)
		return MAP_FAILED;
	if (ftruncate(channel->fd, size) != 0)
		return MAP_FAILED;
	/* Without the seals, a program that truncated the file would give framelab SIGBUS. */
	if (fcntl(channel->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
		return MAP_FAILED;
	return mmap(NULL, sizeof(struct wire), PROT_READ | PROT_WRITE, MAP_SHARED, channel->fd, 0);
}

static bool start_threads(struct channel *channel)
{
	if (!channel_socket_init(&channel->socket, channel->fd, NULL))
		return false;
	return thread_start(&channel->doorbell_thread, relay_doorbell, channel);
}

bool channel_init(struct channel *channel, enum wire_frame_on frame_on, bool has_pictures, bool has_tallies,
                  struct error *error)
{
	*channel = (struct channel){
		.fd = memfd_create(WIRE_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING),
		.doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.frame_on = frame_on,
	};
	off_t size = 0;
	if (has_pictures)
		size = WIRE_PICTURES_OFFSET + WIRE_PICTURE_ROOM_BYTES;
	else if (has_tallies)
		size = WIRE_PICTURES_OFFSET;
	else
		size = sizeof(struct wire);
	void *memory = map_wire(channel, size);
	channel->wire = memory;
	if (memory == MAP_FAILED || !start_threads(channel)) {
		error_set(error, ERROR_SYSTEM, "cannot set up shared memory: %s", strerror(errno));
		if (errno == ENOMEM)
			error_hint(error, "each live run reserves 260 MiB of address space: raise `ulimit "
			                  "-v`, or use --schedule runs");
		if (memory != MAP_FAILED)
			munmap(memory, sizeof(struct wire));
		channel_socket_finish(&channel->socket);
		descriptor_close(&channel->fd);
		descriptor_close(&channel->doorbell_fd);
		channel->wire = NULL;
		return false;
	}
	channel->wire->header.magic = WIRE_MAGIC;
	channel->wire->header.frame_on = frame_on;
	channel->wire->header.wants_pictures = has_pictures;
	channel->wire->header.host_pid = getpid();
	channel_set_breakpoint(channel, 0, WIRE_NO_LIMIT, false);
	return true;
}

void channel_finish(struct channel *channel)
{
	if (!channel->wire)
		return;
	channel->closing = true;
	channel->wire->header.doorbell++;
	wake(&channel->wire->header.doorbell);
	pthread_join(channel->doorbell_thread, NULL);
	channel_socket_finish(&channel->socket);
	munmap(channel->wire, sizeof(struct wire));
	descriptor_close(&channel->fd);
	descriptor_close(&channel->doorbell_fd);
	channel->wire = NULL;
}

/* Blender turns all implicit layers off, and newer loaders let a variable replace the search for them. */
static void insist_on_layer(const char *folder, struct strings *environment)
{
	const char *enabled = environment_get(environment, "VK_LOADER_LAYERS_ENABLE");
	AUTO_FREE char *layers =
		enabled && *enabled ? string_format(LAYER_NAME ",%s", enabled) : string_copy(LAYER_NAME);
	AUTO_FREE char *manifests = path_join(folder, INSTALLATION_LAYER_FOLDER);
	environment_set(environment, "VK_LOADER_LAYERS_ENABLE", layers);
	if (environment_get(environment, "VK_IMPLICIT_LAYER_PATH"))
		environment_prepend(environment, "VK_IMPLICIT_LAYER_PATH", manifests);
}

bool channel_inject(const struct channel *channel, bool parks, struct strings *environment,
                    struct error *error)
{
	bool offscreen_gl = channel->frame_on == WIRE_ON_FINISH || channel->frame_on == WIRE_ON_FLUSH;
	const char *clocks = NULL;
	if (channel->wire->header.pin.step_ns)
		clocks = "libframelab-pinned.so";
	else if (parks)
		clocks = "libframelab-clock.so";
	AUTO_FREE char *path = string_format("/proc/%d/fd/%d", getpid(), channel->fd);
	environment_set(environment, WIRE_VARIABLE, path);
	environment_set(environment, WIRE_SOCKET_VARIABLE, channel->socket.name);
	/* A program built with AddressSanitizer would refuse to start behind a preloaded library. */
	environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");

	/*
	 * An implicit layer in a data folder is found by every loader version, whatever VK_LAYER_PATH and
	 * VK_INSTANCE_LAYERS a wrapper sets. Setting the variable would drop its default.
	 */
	const char *data_folders = environment_get(environment, "XDG_DATA_DIRS");
	if (!data_folders || !*data_folders)
		environment_set(environment, "XDG_DATA_DIRS", "/usr/local/share:/usr/share");
	environment_set(environment, "FRAMELAB_VULKAN", "1");
	AUTO_FREE char *folder = installation_file(".", error);
	if (!folder)
		return false;
	environment_prepend(environment, "XDG_DATA_DIRS", folder);
	insist_on_layer(folder, environment);
	if (clocks && !installation_preload(environment, clocks, error))
		return false;
	if (!installation_preload(environment, "libframelab-hooks.so", error))
		return false;
	if (offscreen_gl)
		return installation_preload(environment, "libframelab-offscreen.so", error);
	return true;
}

bool channel_inject_counters(struct strings *environment, struct error *error)
{
	return installation_preload(environment, "libframelab-work.so", error);
}

void channel_drain(struct channel *channel, void (*take)(void *self, union wire_any_record *record),
                   void *self)
{
	if (channel->wire->header.magic != WIRE_MAGIC)
		channel->damaged = true;
	/* Rings are claimed in order, and an unclaimed one is left untouched so that it costs no memory. */
	for (size_t i = 0; i < WIRE_RING_COUNT && channel->wire->header.ring_owners[i]; i++) {
		struct wire_ring *ring = &channel->wire->rings[i];
		uint64_t *position = &channel->positions[i];
		uint64_t end = atomic_load_explicit(&ring->written, memory_order_acquire);
		union wire_any_record record;
		while (*position != end && wire_ring_read(ring, position, end, &record))
			take(self, &record);
		channel->damaged = channel->damaged || *position != end;
		*position = end;
		atomic_store_explicit(&ring->consumed, end, memory_order_release);
	}
}

void channel_set_breakpoint(struct channel *channel, uint32_t stream, uint64_t limit, bool parks)
{
	struct wire_breakpoint *breakpoint = &channel->wire->header.breakpoint;
	eventfd_t rings = 0;
	eventfd_read(channel->doorbell_fd, &rings);
	breakpoint->stream = stream;
	breakpoint->limit = limit;
	breakpoint->parks = parks;
	breakpoint->turn = ++channel->turn;
	wake(&breakpoint->turn);
}

bool channel_breakpoint_reached(const struct channel *channel)
{
	eventfd_t rings = 0;
	eventfd_read(channel->doorbell_fd, &rings);
	return channel->wire->header.breakpoint.reached_turn == channel->turn;
}

void channel_lift_vsync(struct channel *channel, struct strings *environment)
{
	channel->wire->header.disable_vsync = true;
	environment_set(environment, "vblank_mode", "0");
	environment_set(environment, "__GL_SYNC_TO_VBLANK", "0");
}

void channel_name_output(struct channel *channel, int fd, struct strings *environment)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
		return;
	channel->wire->header.output_inode = status.st_ino;
	/* Python has buffers of its own. */
	if (!environment_get(environment, "PYTHONUNBUFFERED"))
		environment_set(environment, "PYTHONUNBUFFERED", "1");
}

void channel_pin_clock(struct channel *channel, double rate_hz)
{
	channel->wire->header.pin.step_ns = llround(1e9 / rate_hz);
}

void channel_order_pictures(struct channel *channel, const uint64_t *numbers, size_t count,
                            const struct strings *checkpoints)
{
	struct wire_pictures *pictures = &channel->wire->pictures;
	memcpy(pictures->numbers, numbers, count * sizeof(*numbers));
	pictures->number_count = (uint16_t)count;
	pictures->checkpoint_count = (uint16_t)checkpoints->count;
	for (size_t i = 0; i < checkpoints->count; i++)
		memcpy(pictures->checkpoints[i], checkpoints->items[i], strlen(checkpoints->items[i]) + 1);
}

void channel_ask_for_picture(struct channel *channel)
{
	channel->wire->pictures.round++;
}

uint32_t channel_picture_round(const struct channel *channel)
{
	return channel->wire->pictures.round;
}

void channel_forget_checkpoints(struct channel *channel)
{
	channel->wire->pictures.checkpoint_count = 0;
}

void channel_ask_for_descriptions(struct channel *channel)
{
	channel->wire->header.description_round++;
}

void channel_add_parked_time(struct channel *channel, int64_t ns)
{
	channel->parked_ns += ns;
	channel->wire->header.breakpoint.parked_ns = channel->parked_ns;
}

int channel_death_of(const struct channel *channel, int pid)
{
	for (size_t i = 0; i < WIRE_DEATH_COUNT; i++) {
		uint64_t death = channel->wire->header.deaths[i];
		if (death >> 32 == (uint64_t)pid && (uint32_t)death < NSIG)
			return (int)(uint32_t)death;
	}
	return 0;
}
