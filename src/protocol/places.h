/* Where camd keeps its socket and its store unless told otherwise. camctl has to agree. */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "base/macros.h"

#define INSTANCE_NAME_MAX 32

/* Root and the user camd use the system's paths, and everybody else their own. */
bool user_is_system(void);

/* Whether a name may be given to one of several camds on a board. */
bool is_instance_name(const char *name);

/* The folder "camd" in each of these paths is "camd-NAME" for an instance; `instance` may be NULL.
 * The caller frees the path. The user's paths are NULL if the user has no home. */
char *system_socket(const char *instance);
char *system_store(const char *instance);
char *user_socket(const char *instance);
char *user_store(const char *instance);

/* NAME in "camd-NAME", or NULL for any other folder. */
const char *instance_of_folder(const char *folder);

/* -ENAMETOOLONG if the path does not fit. */
MUST_CHECK int socket_address(const char *path, struct sockaddr_un *ret);
