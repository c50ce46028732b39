/* Prints what symbol lookups give, which must be the same with and without framelab. Links no GL. */
#include <dlfcn.h>
#include <stdio.h>

/* In two libraries: the first adds 1 to what dlsym(RTLD_NEXT) finds, and the second returns chained_end. */
int chained(void);
extern const int chained_end;

static void print_lookup(const char *label, void *handle, const char *name)
{
	void *found = dlsym(handle, name);
	printf("%s %s: %s, %s\n", label, name, found ? "found" : "missing", dlerror() ? "error" : "no error");
}

int main(void)
{
	static const char *const names[] = {"glXSwapBuffers", "eglSwapBuffers", "eglSwapBuffersWithDamageKHR",
	                                    "glFinish",       "puts",           "no_such_symbol"};
	printf("error at the start: %s\n", dlerror() ? "yes" : "no");
	printf("chained: %d\n", chained() - chained_end);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		print_lookup("default", RTLD_DEFAULT, names[i]);
		print_lookup("next", RTLD_NEXT, names[i]);
		print_lookup("self", dlopen(NULL, RTLD_NOW), names[i]);
		print_lookup("libm", dlopen("libm.so.6", RTLD_NOW), names[i]);
	}
	void *egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		print_lookup("libEGL", egl, names[i]);
		print_lookup("default beside a local libEGL", RTLD_DEFAULT, names[i]);
	}
	/* The version that programs built before glibc 2.34 ask libdl for. */
	void *(*old_dlsym)(void *, const char *) = dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym");
	printf("through libdl: %s\n",
	       egl && old_dlsym && old_dlsym(egl, "eglSwapBuffers") ? "found" : "missing");
	return 0;
}
