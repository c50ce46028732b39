/* Parses a context's GL_VERSION: "[OpenGL ES ]MAJOR.MINOR[.RELEASE] [(Core Profile) ]DRIVER". */
#pragma once

#include <stdbool.h>
#include <string.h>

struct gl_version {
	const char *digits; /* the text from MAJOR on */
	int number;         /* 33 for 3.3; 0 if there is none */
	bool is_es;
};

/* `text` may be NULL. */
static inline struct gl_version gl_version_of(const char *text)
{
	text = text ? text : "";
	const char *digits = text + strcspn(text, "0123456789");
	int number = strlen(digits) >= 3 ? (digits[0] - '0') * 10 + digits[2] - '0' : 0;
	return (struct gl_version){
		.digits = digits, .number = number, .is_es = strstr(text, "OpenGL ES") != NULL};
}
