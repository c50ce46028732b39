#include "inject/recorder/pictures.h"

#include <errno.h>
#include <string.h>

#include "wire/attach.h"

/* The last round that any window of this process was taken for, so that a new one does not take it again. */
static _Atomic uint32_t taken_round;

bool pictures_are_wanted(void)
{
	return recorder_wire() && recorder_wire()->header.wants_pictures;
}

bool picture_is_due(struct recorder_stream *stream, struct shot *shot)
{
	const struct wire_pictures *wanted = &recorder_wire()->pictures;
	uint32_t count =
		wanted->number_count < WIRE_MAX_SCREENSHOTS ? wanted->number_count : WIRE_MAX_SCREENSHOTS;
	uint64_t number = stream->presents + 1;
	uint32_t round = wanted->round;
	while (stream->next_screenshot < count && wanted->numbers[stream->next_screenshot] < number)
		stream->next_screenshot++;
	if (round == (stream->presents ? stream->picture_round : taken_round) &&
	    !(stream->next_screenshot < count && wanted->numbers[stream->next_screenshot] == number)) {
		stream->picture_round = round;
		return false;
	}
	taken_round = round;
	stream->picture_round = round;
	*shot = (struct shot){{.record = {WIRE_PICTURE, sizeof(shot->picture)},
	                       .number = number,
	                       .time_ns = recorder_now_ns()}};
	return true;
}

void *picture_room(struct shot *shot, enum wire_pixels pixels, uint32_t width, uint32_t height)
{
	struct wire_picture *picture = &shot->picture;
	picture->pixels = pixels;
	picture->width = width;
	picture->height = height;
	if (width - 1 >= WIRE_LONGEST_PICTURE_SIDE || height - 1 >= WIRE_LONGEST_PICTURE_SIDE) {
		picture->problem = WIRE_PICTURE_UNREADABLE;
		return NULL;
	}
	shot->size_bytes = ((size_t)width * height * wire_pixel_bytes(pixels) + WIRE_PICTURE_ALIGNMENT - 1) /
	                   WIRE_PICTURE_ALIGNMENT * WIRE_PICTURE_ALIGNMENT;
	picture->offset = atomic_fetch_add(&recorder_wire()->pictures.used_bytes, shot->size_bytes);
	if (picture->offset <= WIRE_PICTURE_ROOM_BYTES - shot->size_bytes)
		shot->pixels = wire_attach_at(WIRE_PICTURES_OFFSET + picture->offset, shot->size_bytes);
	picture->problem = shot->pixels ? WIRE_PICTURE_TAKEN : WIRE_PICTURE_NO_ROOM;
	return shot->pixels;
}

void picture_send(struct recorder_stream *stream, struct shot *shot)
{
	if (shot->pixels)
		munmap(shot->pixels, shot->size_bytes);
	recorder_send_picture(stream, &shot->picture);
}

void pictures_note_event(const char *name, bool is_phase)
{
	/* Programs may name their phase in every frame. */
	static _Atomic uint32_t phase = WIRE_MAX_CHECKPOINTS;
	if (!pictures_are_wanted())
		return;
	struct wire_pictures *wanted = &recorder_wire()->pictures;
	uint32_t index = 0;
	while (index < WIRE_MAX_CHECKPOINTS &&
	       (index >= wanted->checkpoint_count || !name ||
	        strncmp(wanted->checkpoints[index], name, WIRE_CHECKPOINT_NAME_BYTES) != 0))
		index++;
	if ((is_phase && atomic_exchange(&phase, index) == index) || index == WIRE_MAX_CHECKPOINTS)
		return;
	int saved = errno;
	wanted->round++;
	recorder_ring_doorbell();
	errno = saved;
}
