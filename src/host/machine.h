/* What this machine is, and how much memory it has to spare. */
#pragma once

#include "model/identity.h"

void machine_identify(struct host_identity *host);
/* The GPUs that the kernel has a driver for, in one line; or NULL. */
char *machine_list_gpus(void);
/* The least of what the kernel and the control groups allow. Negative if unknown. */
int64_t machine_available_bytes(void);
/* Tells one running machine from another, even from a clone of it. Empty if unknown. */
void machine_read_boot_id(char *id, size_t size);
