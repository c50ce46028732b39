#include "model/authority.h"

#include "base/memory.h"
#include "base/text.h"

const char *const cap_names[4] = {"unknown", "uncapped", "maybe_capped", "capped"};
const char *const display_names[4] = {"unknown", "local", "headless", "remote"};
const char *const tree_state_names[3] = {"unknown", "clean", "dirty"};

void authority_merge(struct authority *into, const struct authority *other)
{
	into->cap = MAX(into->cap, other->cap);
	into->display = MAX(into->display, other->display);
	into->source = MAX(into->source, other->source);
}

char *authority_label(const struct authority *authority)
{
	struct text label = {0};
	if (authority->cap)
		text_add(&label, cap_names[authority->cap]);
	if (authority->display)
		text_printf(&label, "%s%s", label.length ? ", " : "", display_names[authority->display]);
	if (authority->source)
		text_printf(&label, "%s%s source", label.length ? ", " : "",
		            tree_state_names[authority->source]);
	return text_take(&label);
}
