#include <dlfcn.h>

int chained(void);

#ifdef LAST
const int chained_end = 41;
#endif

int chained(void)
{
#ifdef LAST
	return chained_end;
#else
	int (*next)(void) = dlsym(RTLD_NEXT, "chained");
	return next && next != chained ? next() + 1 : -1;
#endif
}
