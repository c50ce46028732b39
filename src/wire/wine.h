/* Tells Wine's processes apart, for framelab and for the injected libraries. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum wine_role {
	WINE_NONE,
	WINE_PROGRAM,
	WINE_TOOL, /* one of Wine's own, such as wineboot and conhost */
	/* The first program in a prefix starts these, and all others there depend on them. */
	WINE_SERVICE
};

static inline enum wine_role wine_role_of_path(const char *path)
{
	static const char *const services[] = {"services.exe", "winedevice.exe", "plugplay.exe",
	                                       "svchost.exe",  "rpcss.exe",      "explorer.exe",
	                                       "tabtip.exe"};
	static const char folder[] = "C:\\windows\\";
	if (strncasecmp(path, folder, sizeof(folder) - 1) != 0)
		return WINE_PROGRAM;
	for (size_t i = 0; i < sizeof(services) / sizeof(services[0]); i++) {
		if (strcasecmp(strrchr(path, '\\') + 1, services[i]) == 0)
			return WINE_SERVICE;
	}
	return WINE_TOOL;
}

/* Until Wine has rewritten the arguments, its preloader and its loader come before the program. */
static inline enum wine_role wine_role_of_arguments(const char *process_folder)
{
	char path[64];
	char arguments[1024] = {0};
	snprintf(path, sizeof(path), "%s/cmdline", process_folder);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return WINE_NONE;
	ssize_t length = read(fd, arguments, sizeof(arguments) - 1);
	close(fd);
	const char *program = arguments;
	while (program < arguments + length && *program == '/')
		program += strlen(program) + 1;
	return wine_role_of_path(program < arguments + length ? program : "");
}

/* A `pid` of 0 is the caller's own process. */
static inline enum wine_role wine_role_of(int pid)
{
	static const char *const loaders[] = {"wine", "wine64", "wine-preloader", "wine64-preloader"};
	char folder[32] = "/proc/self";
	char link[64];
	char executable[1024] = {0};
	if (pid)
		snprintf(folder, sizeof(folder), "/proc/%d", pid);
	snprintf(link, sizeof(link), "%s/exe", folder);
	if (readlink(link, executable, sizeof(executable) - 1) <= 0 || executable[0] != '/')
		return WINE_NONE;
	const char *name = strrchr(executable, '/') + 1;
	if (strncmp(name, "wineserver", strlen("wineserver")) == 0)
		return WINE_SERVICE;
	for (size_t i = 0; i < sizeof(loaders) / sizeof(loaders[0]); i++) {
		if (strcmp(name, loaders[i]) == 0)
			return wine_role_of_arguments(folder);
	}
	return WINE_NONE;
}
