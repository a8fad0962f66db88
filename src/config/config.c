/* The sources of the configuration, in order: the file, its drop-ins, then --set. */
#include "config/config.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/path.h"
#include "config/keys.h"
#include "config/loader.h"
#include "config/typos.h"
#include "protocol/places.h"

static void cannot_read(struct loader *loader, const char *path, int code)
{
	loader_point_at_file(loader, path);
	if (code == -ENOMEM)
		loader->out_of_memory = true;
	else if (code == -EFBIG)
		loader_mistake(loader, "it is larger than 1 MiB; is it the right file?");
	else
		loader_mistake(loader, "cannot read it: %s", strerror(-code));
}

static int read_file(struct loader *loader, const char *path)
{
	CLEANUP(freep) char *parent = path_parent(path);
	CLEANUP(freep) char *directory = parent ? realpath(parent, NULL) : NULL;

	if (!directory)
		return last_error();
	loader->directory = directory;
	loader->section = NULL;
	loader->skipping = false;
	int r = syntax_parse(loader, path);
	loader->directory = NULL;
	return r;
}

static bool is_drop_in(const char *name)
{
	return fnmatch("*.conf", name, FNM_PERIOD) == 0;
}

/* A file such as masks.txt counts too, but not a backup such as masks.conf.bak. */
static int may_be_drop_in(const struct dirent *entry)
{
	const char *name = entry->d_name;
	bool may_be_file =
		entry->d_type == DT_REG || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;

	return is_drop_in(name) || is_misnamed_drop_in(name) ||
	       (may_be_file && name[0] != '.' &&
		(!strpbrk(name, ".~#") || fnmatch("*.txt", name, 0) == 0));
}

static int read_drop_in(struct loader *loader, const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	loader->drop_in++;
	if (is_drop_in(name))
		return read_file(loader, path);
	loader_point_at_file(loader, path);
	int r = syntax_has_section(path, "mask");
	if (r > 0)
		loader_mistake(
			loader,
			"its mask would not apply, because its name does not end in .conf; rename it");
	else if (is_misnamed_drop_in(name))
		loader_warning(loader, "it is not read, because its name does not end in .conf");
	return r == -ENOMEM ? r : 0;
}

/* The package makes the drop-in folder unreadable to other users, who may still run a camd of their
 * own. */
static void report_private_folder(struct loader *loader, const char *directory)
{
	loader_point_at_file(loader, directory);
	loader_unsafe(loader, "the files of one folder are not read",
		      "this user may not read it; use sudo, join the group camd, or give a file of "
		      "your own with --config");
}

static int read_drop_ins(struct loader *loader, const char *file)
{
	CLEANUP(freep) struct dirent **entries = NULL;
	CLEANUP(freep) char *directory = text_new("%s.d", file);

	if (!directory)
		return -ENOMEM;

	int count = scandir(directory, &entries, may_be_drop_in, alphasort);
	int cause = count < 0 ? last_error() : 0;
	if (cause == -EACCES && loader->sources->file_may_be_missing && !user_is_system())
		report_private_folder(loader, directory);
	else if (cause < 0 && !means_absent(cause))
		cannot_read(loader, directory, cause);
	for (int i = 0; i < count; i++) {
		CLEANUP(freep) struct dirent *entry = entries[i];
		CLEANUP(freep) char *path = path_join(directory, entry->d_name);

		int r = path ? read_drop_in(loader, path) : -ENOMEM;
		if (r < 0)
			cannot_read(loader, path ?: directory, r);
	}
	return 0;
}

/* The dot before the key, or NULL. A named section has one of its own, and a key may have more. */
static char *find_key_dot(char *name)
{
	char *dot = strchr(name, '.');

	if (!dot)
		return NULL;
	*dot = '\0';
	const char *section = section_find(name, &(const char *){ NULL });
	*dot = '.';
	return section && section_as_named(section) ? strchr(dot + 1, '.') ?: dot : dot;
}

/* The value is taken as it stands: the shell has dealt with quotes. */
static int read_assignment(struct loader *loader, const char *assignment)
{
	/* Whatever follows the name may be a secret, even where the = was forgotten. */
	const char *rest = assignment + strspn(assignment, LOWER UPPER DIGITS "_-.");
	CLEANUP(freep) char *name = strndup(assignment, (size_t)(rest - assignment));

	if (!name)
		return -ENOMEM;
	text_format(loader->place.text, sizeof(loader->place.text), "--set %.80s", name);

	char *dot = find_key_dot(name);
	if (*rest != '=' || !dot) {
		loader_mistake(loader, "write SECTION.KEY=VALUE, or uplink.NAME.KEY=VALUE");
		return 0;
	}
	*dot = '\0';
	loader_section(loader, name);
	loader_key(loader, dot + 1, rest + 1, CUT_NOTHING);
	return 0;
}

static int read_assignments(struct loader *loader)
{
	const struct config_sources *sources = loader->sources;
	CLEANUP(freep) char *directory = sources->assignment_count ? getcwd(NULL, 0) : strdup("/");

	if (!directory)
		return last_error();
	loader->directory = directory;
	int r = 0;
	for (size_t i = 0; i < sources->assignment_count && r >= 0; i++)
		r = read_assignment(loader, sources->assignments[i]);
	loader->directory = NULL;
	return r;
}

static void free_string(const struct key *key, void *target)
{
	if (key->kind->is_string)
		free(TAKE(*(char **)(void *)((char *)target + key->offset)));
}

static void release(struct refcount *refcount)
{
	struct config *config = CONTAINER_OF(refcount, struct config, refcount);

	profiles_free_variants(config);
	FOR_EACH_KEY (key) {
		const struct named_section *named = section_as_named(key->section);

		if (!named)
			free_string(key, config);
		for (size_t i = 0; named && i < section_count(named, config); i++)
			free_string(key, section_at(named, config, i));
	}
	origins_clear(&config->origins);
	free(config);
}

/* A link that leads nowhere, as to a disk that is not mounted, must not select the defaults. */
static bool may_be_missing(const struct config_sources *sources)
{
	struct stat status;

	return sources->file_may_be_missing && lstat(sources->file, &status) < 0;
}

int config_load(const struct config_sources *sources, struct config **ret)
{
	CLEANUP(config_unrefp) struct config *config = calloc(1, sizeof(*config));

	if (!config)
		return -ENOMEM;
	CLEANUP(profiles_drop_overrides)
	struct loader loader = { .sources = sources, .config = config };
	config->refcount = (struct refcount){ 1, release };
	list_init(&config->origins);
	loader_begin(&loader);

	int r = read_file(&loader, sources->file);
	if (r < 0 && !(r == -ENOENT && may_be_missing(sources)))
		cannot_read(&loader, sources->file, r);
	TRY(read_drop_ins(&loader, sources->file));
	loader.drop_in = 0;
	loader.is_assignment = true;
	TRY(read_assignments(&loader));
	if (loader.out_of_memory)
		return -ENOMEM;
	TRY(loader_finish(&loader));

	if (loader.mistakes > 0)
		return -EINVAL;
	*ret = TAKE(config);
	return 0;
}

void config_unref(struct config *config)
{
	if (config)
		refcount_unref(&config->refcount);
}
