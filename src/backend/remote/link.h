/* Frames the agent's protocol: messages with a mark, a type and a length. docs/vms.md has the exchange. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

enum {
	LINK_VERSION = 3,
	LINK_LONGEST_BYTES = 1 << 22,
	LINK_FILE_PART_BYTES = 1 << 16
};

/* Each message holds a JSON object, except LINK_FILE, which holds a name, a NUL, and bytes to append. */
enum link_type {
	LINK_HELLO = 1,
	LINK_PING,
	LINK_RUN,
	LINK_TURN,
	LINK_STOP,
	LINK_CONCLUDE,
	LINK_PROGRESS,
	LINK_STATE,
	LINK_FILE,
	LINK_DONE,
	LINK_ERROR,
	LINK_TYPE_END
};

struct link {
	int in_fd, out_fd; /* borrowed */
	struct text unread;
	size_t taken;
	uint64_t skipped_bytes; /* that were no message, such as a login banner */
};

/* The bytes last until the next link_read(). */
struct link_message {
	enum link_type type;
	const char *bytes;
	size_t length;
};

bool link_send(const struct link *link, enum link_type type, const void *bytes, size_t length);
/* Takes ownership of the object, which may be NULL. */
bool link_send_json(const struct link *link, enum link_type type, json_t *object);
/* Reads once, so call it when poll() allows. Returns false at the end of the stream. */
bool link_read(struct link *link);
bool link_next(struct link *link, struct link_message *message);
/* Returns NULL unless the message holds a JSON object. */
json_t *link_json(const struct link_message *message);
/* Forgets what was read. */
void link_finish(struct link *link);
/* Whether an agent may send a file of that name. */
bool link_allows_file(const char *name);

/* Returns the key's integer, clamped to between 0 and 2^61, or 0 if there is none. */
int64_t link_number(const json_t *object, const char *key);
