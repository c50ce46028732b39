/*
 * Programs that load GL themselves find its functions with dlsym. What RTLD_NEXT and RTLD_DEFAULT mean
 * depends on the caller's return address, so for every name that is not hooked the real dlsym must be jumped
 * to, not called. C cannot promise that; a few instructions for each architecture do.
 */
#include "inject/gl/hooks.h"

typedef void *dlsym_function(void *handle, const char *name);

dlsym_function *dlsym_route(void *handle, const char *name, const void *caller);

/* The C library's, or that of another preloaded tool which wraps it too. */
static dlsym_function *next_dlsym(void)
{
	return NEXT(dlsym);
}

/* The trampoline jumps here, so the return address is the program's. */
static void *hooked_dlsym(void *handle, const char *name)
{
	bool by_scope = handle == RTLD_NEXT || handle == RTLD_DEFAULT;
	void *found = NULL;
	if (handle != RTLD_NEXT)
		found = next_dlsym()(handle, name);
	bool is_hidden = found ? symbol_is_ours(found) : by_scope;
	if (is_hidden) {
		found = symbol_find_hidden(name, CALLER);
		/* This lookup fails too, and so leaves the dlerror() that the program expects. */
		if (!found)
			libc_dlsym(RTLD_NEXT, name);
	}
	return hook_wrap_lookup(name, found);
}

static bool is_in_executable(const void *address)
{
	const struct link_map *object = libc_object_at(address);
	return object && !object->l_prev;
}

__attribute__((used)) dlsym_function *dlsym_route(void *handle, const char *name, const void *caller)
{
	/* A library that asks for the next swap is a wrapper itself: framelab has seen the call. */
	if (!hook_is_wanted(name) || (handle == RTLD_NEXT && !is_in_executable(caller)))
		return next_dlsym();
	return hooked_dlsym;
}

#if defined(__x86_64__)
#define TRAMPOLINE                                                                                           \
	"endbr64\n"                                                                                          \
	"mov (%rsp), %rdx\n"                                                                                 \
	"sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                                                        \
	"mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n"                                                             \
	"call dlsym_route\n"                                                                                 \
	"mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n"                                                             \
	"add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"                                                       \
	"jmp *%rax\n"
#elif defined(__i386__)
#define TRAMPOLINE                                                                                           \
	"endbr32\n"                                                                                          \
	"pushl (%esp)\n .cfi_adjust_cfa_offset 4\n"                                                          \
	"pushl 12(%esp)\n .cfi_adjust_cfa_offset 4\n"                                                        \
	"pushl 12(%esp)\n .cfi_adjust_cfa_offset 4\n"                                                        \
	"call dlsym_route\n"                                                                                 \
	"add $12, %esp\n .cfi_adjust_cfa_offset -12\n"                                                       \
	"jmp *%eax\n"
#elif defined(__aarch64__)
#define TRAMPOLINE                                                                                           \
	"hint 34\n" /* bti c */                                                                              \
	"mov x2, x30\n"                                                                                      \
	"stp x29, x30, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n .cfi_rel_offset x30, 8\n"                    \
	"stp x0, x1, [sp, 16]\n"                                                                             \
	"bl dlsym_route\n"                                                                                   \
	"mov x16, x0\n"                                                                                      \
	"ldp x0, x1, [sp, 16]\n"                                                                             \
	"ldp x29, x30, [sp], 32\n .cfi_adjust_cfa_offset -32\n .cfi_restore x30\n"                           \
	"br x16\n"
#else
#error "dlsym needs a trampoline for this architecture"
#endif

__asm__(".pushsection .text\n .globl dlsym\n .type dlsym, %function\n .p2align 4\n"
        "dlsym:\n .cfi_startproc\n" TRAMPOLINE ".cfi_endproc\n .size dlsym, . - dlsym\n .popsection\n");
