/* Built static and as 32-bit code: programs that framelab's library cannot enter. */
#include <unistd.h>

int main(void)
{
	return usleep(100000);
}
