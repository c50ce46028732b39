/*
 * Wraps the C library's ways to open a file by name. The file that uses OPENERS() and OPENERS(64) defines
 * path_to_open(path), and opened(path, fd), which returns the descriptor.
 */
#pragma once

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "inject/libc.h"

EXPORT int __open_2(const char *path, int flags);
EXPORT int __open64_2(const char *path, int flags);

#define MODE_AFTER(flags)                                                                                    \
	({                                                                                                   \
		va_list rest;                                                                                \
		va_start(rest, flags);                                                                       \
		mode_t mode =                                                                                \
			(flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;      \
		va_end(rest);                                                                                \
		mode;                                                                                        \
	})

#define OPENERS(suffix)                                                                                      \
	EXPORT int open##suffix(const char *path, int flags, ...)                                            \
	{                                                                                                    \
		return opened(path, NEXT(open##suffix)(path_to_open(path), flags, MODE_AFTER(flags)));       \
	}                                                                                                    \
	EXPORT int openat##suffix(int folder, const char *path, int flags, ...)                              \
	{                                                                                                    \
		return opened(path,                                                                          \
		              NEXT(openat##suffix)(folder, path_to_open(path), flags, MODE_AFTER(flags)));   \
	}                                                                                                    \
	int __open##suffix##_2(const char *path, int flags)                                                  \
	{                                                                                                    \
		return opened(path, NEXT(__open##suffix##_2)(path_to_open(path), flags));                    \
	}                                                                                                    \
	EXPORT FILE *fopen##suffix(const char *restrict path, const char *restrict mode)                     \
	{                                                                                                    \
		FILE *file = NEXT(fopen##suffix)(path_to_open(path), mode);                                  \
		opened(path, file ? fileno(file) : -1);                                                      \
		return file;                                                                                 \
	}
