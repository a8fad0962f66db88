#include "protocol/places.h"

#include <ctype.h>
#include <pwd.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/path.h"

#define SOCKET_FILE "/control.sock"

bool user_is_system(void)
{
	if (geteuid() == 0)
		return true;

	const struct passwd *user = getpwuid(geteuid());
	return user && text_equal(user->pw_name, "camd");
}

bool is_instance_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && *c != '-' && *c != '_')
			return false;
	return isalnum((unsigned char)name[0]) && strlen(name) <= INSTANCE_NAME_MAX;
}

/* The XDG specification says to ignore a relative path. */
static char *camd_path(const char *top, const char *middle, const char *instance, const char *file)
{
	char name[128];

	if (!top || top[0] != '/')
		return NULL;
	text_format(name, sizeof(name), "%scamd%s%s%s", middle, instance ? "-" : "", instance ?: "",
		    file);
	return path_join(top, name);
}

static char *in_user_state(const char *instance, const char *file)
{
	return camd_path(getenv("XDG_STATE_HOME"), "", instance, file)
		       ?: camd_path(getenv("HOME"), ".local/state/", instance, file);
}

char *system_socket(const char *instance)
{
	return camd_path("/run", "", instance, SOCKET_FILE);
}

char *system_store(const char *instance)
{
	return camd_path("/var/lib", "", instance, "");
}

char *user_socket(const char *instance)
{
	/* cron and su set no runtime directory. */
	return camd_path(getenv("XDG_RUNTIME_DIR"), "", instance, SOCKET_FILE)
		       ?: in_user_state(instance, SOCKET_FILE);
}

char *user_store(const char *instance)
{
	return in_user_state(instance, "");
}

const char *instance_of_folder(const char *folder)
{
	const char *name = text_starts_with(folder, "camd-") ? folder + strlen("camd-") : "";

	return is_instance_name(name) ? name : NULL;
}

int socket_address(const char *path, struct sockaddr_un *ret)
{
	if (strlen(path) >= sizeof(ret->sun_path))
		return -ENAMETOOLONG;
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	text_copy(ret->sun_path, sizeof(ret->sun_path), path);
	return 0;
}
