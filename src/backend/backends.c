#include "backend/backends.h"

#include "backend/beside/beside.h"
#include "backend/browser/browser.h"
#include "backend/log/log.h"
#include "backend/native/native.h"
#include "backend/remote/remote.h"
#include "backend/window/window.h"
#include "base/memory.h"

/* These supply frames themselves. The last one accepts any run. */
static const struct backend_kind *const suppliers[] = {
	&remote_backend,
	&window_backend,
	&browser_backend,
	&native_backend,
};

/* These are listed from the innermost to the outermost. */
static const struct backend_kind *const wrappers[] = {
	&log_backend,
	&beside_backend,
};

struct backend *backends_create(const struct backend_context *context, struct error *error)
{
	size_t index = 0;
	while (!suppliers[index]->accepts(context->spec))
		index++;
	struct backend *backend = suppliers[index]->create(context, error);
	for (size_t i = 0; backend && i < ARRAY_LENGTH(wrappers); i++) {
		if (!wrappers[i]->accepts(context->spec))
			continue;
		struct backend *wrapper = wrappers[i]->create(context, error);
		if (wrapper)
			wrapper->inner = backend;
		else
			backend_destroy(backend);
		backend = wrapper;
	}
	return backend;
}
