/* cmocka, with the headers that it needs first. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/memory.h"

#define TEST(name) static void name(void **state)

/* Frees `actual`. */
#define assert_owned_equal(actual, expected)                                                                 \
	do {                                                                                                 \
		AUTO_FREE char *owned = (actual);                                                            \
		assert_string_equal(owned, expected);                                                        \
	} while (0)

#define assert_between(value, low, high)                                                                     \
	do {                                                                                                 \
		double seen = (value);                                                                       \
		if (!(seen >= (low) && seen <= (high)))                                                      \
			fail_msg("%s is %g, not from %g to %g", #value, seen, (double)(low),                 \
			         (double)(high));                                                            \
	} while (0)

#define assert_near(value, expected) assert_between(value, (expected)-1e-9, (expected) + 1e-9)
