#include "backend/native/isolation.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "process/job.h"

static void set_default(struct strings *environment, const char *name, const char *path)
{
	if (!environment_get(environment, name))
		environment_set(environment, name, path);
}

/* Without its shader cache, every launch would compile as a first one does. */
static void keep_shader_caches_and_display(struct strings *environment)
{
	const char *given_home = environment_get(environment, "HOME");
	const char *given_caches = environment_get(environment, "XDG_CACHE_HOME");
	if (!given_home)
		return;
	AUTO_FREE char *home = string_copy(given_home);
	AUTO_FREE char *caches =
		given_caches && *given_caches ? string_copy(given_caches) : path_join(home, ".cache");
	AUTO_FREE char *authority = path_join(home, ".Xauthority");
	set_default(environment, "XAUTHORITY", authority);
	set_default(environment, "MESA_SHADER_CACHE_DIR", caches);
	set_default(environment, "__GL_SHADER_DISK_CACHE_PATH", caches);
}

static bool copy(const char *from, const char *to, struct error *error)
{
	const char *const words[] = {"cp", "-RPp", "--", from, to, NULL};
	AUTO_FREE char *output = job_capture(&(struct job){.words = words}, error);
	return output != NULL;
}

/*
 * No link may let the program write to the original. Only one to a folder elsewhere stays, as that may be the
 * whole file system, like Wine's Z: drive.
 */
static bool mend_link(const char *prepared, const char *home, const char *link, struct error *error)
{
	struct stat status;
	AUTO_FREE char *original = path_join(prepared, path_within(home, link));
	AUTO_FREE char *real = realpath(original, NULL);
	if (!real || stat(real, &status) != 0)
		return true;
	const char *inside = path_within(prepared, real);
	AUTO_FREE char *destination = inside ? path_join(home, inside) : string_copy(real);
	unlink(link);
	if (!inside && S_ISREG(status.st_mode))
		return copy(real, link, error);
	if (symlink(destination, link) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot make the link %s: %s", link, strerror(errno));
	return true;
}

static bool copy_folder(const char *prepared, const char *home, struct error *error)
{
	if (!copy(prepared, home, error))
		return false;
	FTS *walk = fts_open((char *[]){(char *)home, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", home, strerror(errno));
	bool ok = true;
	for (const FTSENT *entry; ok && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_SL)
			ok = mend_link(prepared, home, entry->fts_path, error);
	}
	fts_close(walk);
	return ok;
}

static bool copy_home(const struct scratch *scratch, const struct program *program,
                      struct strings *environment, struct error *error)
{
	static const char *const places[] = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	                                     "XDG_CACHE_HOME"};
	const struct target *target = program->spec->target;
	const char *given = program->options->home;
	struct stat status;
	AUTO_FREE char *prepared = path_from(target->directory, given);
	if (stat(prepared, &status) != 0 || !S_ISDIR(status.st_mode))
		return error_set(error, ERROR_INPUT, "--home: there is no folder %s", prepared);
	AUTO_FREE char *real = path_absolute(prepared);
	AUTO_FREE char *home = path_join(scratch->path, "home");
	if (!copy_folder(real, home, error))
		return error_add_context(error, "--home");
	keep_shader_caches_and_display(environment);
	environment_set(environment, "HOME", home);
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
		environment_set(environment, places[i], NULL);
	for (size_t i = 0; i < target->assignments.count; i++)
		environment_assign(environment, target->assignments.items[i]);
	return true;
}

bool isolation_prepare(struct scratch *scratch, struct program *program, struct strings *environment,
                       struct error *error)
{
	const struct run_options *options = program->options;
	struct channel *channel = &program->channel;
	if (!options->home && !options->has_own_network)
		return true;
	if (!scratch_init_short(scratch, "framelab-launch-", error))
		return false;
	if (options->home && !copy_home(scratch, program, environment, error))
		return false;
	if (!options->has_own_network)
		return true;
	channel_socket_finish(&channel->socket);
	if (!channel_socket_init(&channel->socket, channel->fd, scratch->path))
		return error_set(error, ERROR_SYSTEM, "cannot make a socket in %s: %s", scratch->path,
		                 strerror(errno));
	return true;
}
