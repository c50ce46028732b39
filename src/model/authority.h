/* Describes the conditions that a result is valid for: the frame cap, the display and the working tree. */
#pragma once

/* Within each, later values say less; a comparison takes the last that any of its runs has. */
enum cap_state {
	CAP_UNKNOWN,
	CAP_UNCAPPED,
	CAP_POSSIBLE,
	CAP_CAPPED
};
enum display_kind {
	DISPLAY_UNKNOWN,
	DISPLAY_LOCAL,
	DISPLAY_HEADLESS,
	DISPLAY_REMOTE
};
enum tree_state {
	TREE_UNKNOWN,
	TREE_CLEAN,
	TREE_DIRTY
};

struct authority {
	enum cap_state cap;
	enum display_kind display;
	enum tree_state source;
};

extern const char *const cap_names[4];
extern const char *const display_names[4];
extern const char *const tree_state_names[3];

void authority_merge(struct authority *into, const struct authority *other);
/* Returns a label such as "uncapped, headless, clean source", which is empty if nothing is known. */
char *authority_label(const struct authority *authority);
