#include "formats/appender.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

bool appender_init(struct appender *appender, const char *folder, const char *name, struct error *error)
{
	*appender = (struct appender){path_join(folder, name)};
	appender->fd = open(appender->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	return appender->fd >= 0 ||
	       error_set(error, ERROR_SYSTEM, "cannot write %s: %s", appender->path, strerror(errno));
}

bool appender_flush(struct appender *appender, struct error *error)
{
	size_t length = appender->rows.length;
	appender->rows.length = 0;
	return descriptor_write_all(appender->fd, appender->rows.data, length) ||
	       error_set(error, ERROR_SYSTEM, "cannot write %s: %s", appender->path, strerror(errno));
}

void appender_finish(struct appender *appender)
{
	if (appender->path)
		descriptor_close(&appender->fd);
	free(appender->path);
	text_finish(&appender->rows);
	*appender = (struct appender){0};
}
