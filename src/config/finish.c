/* What can be settled only when every key has been read. */
#include <iconv.h>
#include <inttypes.h>
#include <locale.h>
#include <sys/utsname.h>

#include "base/utf8.h"
#include "config/loader.h"
#include "protocol/places.h"

static char *host_name(void)
{
	struct utsname system = { 0 };

	uname(&system);
	return strndup(system.nodename, strcspn(system.nodename, "."));
}

static int fill_in_defaults(struct loader *loader)
{
	struct config *config = loader->config;
	const char *instance = loader->sources->instance;
	bool system = user_is_system();

	errno = 0;
	if (!config->name)
		config->name = instance ? strdup(instance) : host_name();
	if (!config->socket)
		config->socket = system ? system_socket(instance) : user_socket(instance);
	if (!config->store.directory)
		config->store.directory = system ? system_store(instance) : user_store(instance);
	if (errno == ENOMEM)
		return -ENOMEM;

	loader_point_at_file(loader, loader->sources->file);
	if (!config->socket)
		loader_mistake(loader, "this user has no HOME; set socket in [daemon]");
	if (!config->store.directory)
		loader_mistake(loader, "this user has no HOME; set directory in [store]");
	return 0;
}

/* Drops accents, composed or not, and puts a question mark for what has no Latin form. */
static int transliterate(char *text, char *out, size_t size)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	size_t length = strlen(text);
	size_t room = size - 1;

	if (!locale)
		return last_error();
	locale_t before = uselocale(locale);
	iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
	int r = (intptr_t)converter == -1 ? last_error() : 0;
	if (r >= 0) {
		iconv(converter, &text, &length, &out, &room);
		iconv_close(converter);
	}
	*out = '\0';
	uselocale(before);
	freelocale(locale);
	return r;
}

/* Goes by the script, since the C library's versions transliterate other letters differently. */
static bool is_latin(const char *name)
{
	while (*name) {
		uint32_t code = utf8_next(&name);
		bool is_punctuation = code >= 0x2000 && code < 0x2070;

		if (code >= 0x370 && !(code >= 0x1e00 && code < 0x1f00) && !is_punctuation)
			return false;
	}
	return true;
}

/* Two names that lose their letters in ASCII must not end up as the same file name. */
static int derive_names(struct config *config)
{
	const char *name = config->name;
	struct picture sample = { 0 };

	TRY(transliterate(config->name, config->ascii_name, sizeof(config->ascii_name)));
	picture_name(&sample, config->ascii_name);
	bool has_lost = strchr(config->ascii_name, '?') && !strchr(name, '?');
	if (is_latin(name) && !has_lost && strpbrk(config->ascii_name, LOWER UPPER DIGITS "-"))
		text_copy(config->file_name, sizeof(config->file_name), sample.camera);
	else
		text_format(config->file_name, sizeof(config->file_name), "%.*s-%08" PRIx32,
			    CAMERA_NAME_MAX - (int)strlen("-01234567"), sample.camera,
			    text_checksum(name));
	return 0;
}

void loader_check_credentials(struct loader *loader, const struct credentials *credentials)
{
	if (credentials->password && !credentials->user)
		loader_mistake(loader, "there is a password but no user; add user = ...");
	else if (credentials->token && credentials->user)
		loader_mistake(loader, "there is both a token and a user; keep one of them");
}

int loader_finish(struct loader *loader)
{
	struct config *config = loader->config;
	bool all_parsed = loader->mistakes == 0;

	TRY(fill_in_defaults(loader));
	TRY(derive_names(config));
	config->motion.calendar.location = config->schedule.calendar.location;
	if (all_parsed) {
		TRY(loader_check_overlay(loader));
		loader_check_masks(loader);
		loader_check_light(loader);
		loader_check_hooks(loader);
		loader_check_calendar(loader, &config->schedule.calendar);
		loader_check_calendar(loader, &config->motion.calendar);
		loader_check_zones(loader);
		loader_check_button(loader);
		loader_check_camera(loader);
		loader_check_web(loader);
		loader_check_mqtt(loader);
		loader_check_network(loader);
		loader_check_heartbeat(loader);
	}
	for (size_t i = 0; i < config->uplink_count; i++)
		loader_check_uplink(loader, &config->uplinks[i], all_parsed);
	conflicts_finish(loader);
	if (all_parsed)
		loader_finish_films(loader);
	TRY(profiles_finish(loader));
	loader_check_motion_is_on(loader);
	loader_check_power(loader);
	return loader->out_of_memory ? -ENOMEM : 0;
}
