/* Says why a host function failed, in words for the user. Only cli/ turns the kind into an exit code. */
#pragma once

#include <stdbool.h>

enum error_kind {
	ERROR_INPUT,    /* bad usage or bad input */
	ERROR_WORKLOAD, /* the program, or something that it needs, failed */
	ERROR_SYSTEM,   /* the host refused something: a full disk, no more processes */
	ERROR_INTERRUPTED,
};

struct error {
	enum error_kind kind;
	char message[1024];
	char hint[512];
};

void error_format(struct error *error, enum error_kind kind, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void error_format_hint(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Puts "PLACE: " before the message. */
void error_format_context(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool error_failure(void)
{
	return false;
}

/* Each of these yields false, so that a function can end with `return error_set(…)`. */
#define error_set(...) (error_format(__VA_ARGS__), error_failure())
#define error_hint(...) (error_format_hint(__VA_ARGS__), error_failure())
#define error_add_context(...) (error_format_context(__VA_ARGS__), error_failure())
