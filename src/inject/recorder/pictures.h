/* Screenshots, as far as they are alike for all APIs. Callers save and restore errno. */
#pragma once

#include "inject/recorder/recorder.h"

struct shot {
	struct wire_picture picture;
	void *pixels;
	size_t size_bytes;
};

/* Whether any present of this run may be taken. */
bool pictures_are_wanted(void);
/* Before a present: whether it is to be taken. If so, picture_send() must follow. */
bool picture_is_due(struct recorder_stream *stream, struct shot *shot);
/* Room for rows without padding. NULL, with the shot's problem set, where there is none. */
void *picture_room(struct shot *shot, enum wire_pixels pixels, uint32_t width, uint32_t height);
void picture_send(struct recorder_stream *stream, struct shot *shot);
/* An instant has happened, or a phase was named: either may be a checkpoint. */
void pictures_note_event(const char *name, bool is_phase);
