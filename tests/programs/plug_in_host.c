/* Links no GL, and opens the GL test program with RTLD_LOCAL, where RTLD_NEXT cannot see its GL. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
	void *plug_in = count > 1 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	int (*planted_main)(int, char **) = plug_in ? dlsym(plug_in, "planted_main") : NULL;
	if (planted_main)
		return planted_main(count - 1, arguments + 1);
	fprintf(stderr, "plug-in-host: %s\n", dlerror());
	return 1;
}
