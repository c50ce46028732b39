/* Fills a record's text field without the locale or an allocation. Text that does not fit is cut. */
#pragma once

#include <stdint.h>
#include <string.h>

#define FIELD_APPEND(field, text) field_append(field, sizeof(field), text)
#define FIELD_APPEND_NUMBER(field, number) field_append_number(field, sizeof(field), number)
#define FIELD_SET(field, text) (memset(field, 0, sizeof(field)), FIELD_APPEND(field, text))

static inline void field_append(char *field, size_t size, const char *text)
{
	size_t used = strlen(field);
	size_t length = text ? strnlen(text, size - 1 - used) : 0;
	if (length > 0)
		memcpy(field + used, text, length);
	field[used + length] = '\0';
}

static inline void field_append_number(char *field, size_t size, uint32_t number)
{
	char digits[11] = {0};
	char *first = digits + sizeof(digits) - 1;
	do {
		*--first = (char)('0' + number % 10);
	} while (number /= 10);
	field_append(field, size, first);
}
