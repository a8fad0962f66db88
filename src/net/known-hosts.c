#include "net/known-hosts.h"

#include <ctype.h>
#include <fnmatch.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/mman.h>

#include "base/cleanup.h"

#define BLANKS " \t\r\n"
#define HASHED "|1|"

/* The most different keys for one host, revoked ones included. */
#define KEYS_MAX 256

/* SHA-1's 20 bytes, which is also the size of a salt, take 28 characters of Base64. */
#define HASH_TEXT_SIZE 28

static const char *const types[] = { "ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384",
				     "ecdsa-sha2-nistp521", "ssh-rsa" };

struct keys {
	size_t count;
	struct key {
		size_t type;
		bool is_revoked;
		bool lacks_port; /* its line names only the host, though the port is not 22 */
		char *text;
	} each[KEYS_MAX];
};

static void keys_clear(struct keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		free(keys->each[i].text);
}

static int keys_add(struct keys *keys, struct key key, const char *text)
{
	for (const struct key *other = keys->each; other < keys->each + keys->count; other++)
		if (other->is_revoked == key.is_revoked && other->lacks_port == key.lacks_port &&
		    text_equal(other->text, text))
			return 0;
	/* Skipping a key could mean accepting one that is revoked. */
	if (keys->count == KEYS_MAX)
		return -E2BIG;
	key.text = strdup(text);
	keys->each[keys->count++] = key;
	return key.text ? 0 : -ENOMEM;
}

/* The field reads |1|SALT|HASH. */
static bool hash_matches(const char *field, const char *name)
{
	const char *salt_text = field + strlen(HASHED);
	unsigned char salt[HASH_TEXT_SIZE];
	unsigned char hash[SHA_DIGEST_LENGTH];
	char hash_text[HASH_TEXT_SIZE + 1];

	if (strcspn(salt_text, "|") != HASH_TEXT_SIZE || !salt_text[HASH_TEXT_SIZE] ||
	    EVP_DecodeBlock(salt, (const unsigned char *)salt_text, HASH_TEXT_SIZE) < 0 ||
	    !HMAC(EVP_sha1(), salt, SHA_DIGEST_LENGTH, (const unsigned char *)name, strlen(name),
		  hash, NULL))
		return false;
	EVP_EncodeBlock((unsigned char *)hash_text, hash, sizeof(hash));
	return text_equal(salt_text + HASH_TEXT_SIZE + 1, hash_text);
}

/* To ssh, only * and ? are special. */
static bool pattern_matches(const char *pattern, size_t length, const char *name)
{
	char escaped[1024];
	size_t size = 0;

	for (size_t i = 0; i < length && size < sizeof(escaped) - 2; i++) {
		if (pattern[i] == '[' || pattern[i] == '\\')
			escaped[size++] = '\\';
		escaped[size++] = pattern[i];
	}
	escaped[size] = '\0';
	return fnmatch(escaped, name, FNM_CASEFOLD) == 0;
}

static bool names_match(const char *field, const char *name)
{
	bool matches = false;

	if (text_starts_with(field, HASHED))
		return hash_matches(field, name);
	for (const char *at = field; *at; at += strspn(at, ",")) {
		bool is_negated = *at == '!';
		size_t length = strcspn(at += is_negated, ",");

		if (pattern_matches(at, length, name) && is_negated)
			return false;
		matches |= pattern_matches(at, length, name);
		at += length;
	}
	return matches;
}

/* A line reads [@MARKER] NAMES TYPE KEY [COMMENT]. libssh2 cannot check a host's certificate, so a
 * line with @cert-authority is of no use. */
static int read_line(char *line, const char *name, const char *host, struct keys *keys)
{
	char *rest = NULL;
	const char *first = strtok_r(line + text_bom_size(line), BLANKS, &rest) ?: "#";
	bool is_revoked = text_equal(first, "@revoked");
	const char *names = is_revoked ? strtok_r(NULL, BLANKS, &rest) : first;
	const char *type = strtok_r(NULL, BLANKS, &rest);
	const char *text = strtok_r(NULL, BLANKS, &rest);

	if (!names || !type || !text || strchr("#@", names[0]))
		return 0;

	bool lacks_port = !names_match(names, name);
	if (lacks_port && (text_equal(name, host) || !names_match(names, host)))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (text_equal(type, types[i]))
			return keys_add(keys, (struct key){ i, is_revoked, lacks_port, NULL },
					text);
	return 0;
}

static int read_keys(const char *path, const char *name, const char *host, struct keys *keys)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;

	if (!file)
		return errno == ENOENT ? 0 : last_error();
	while (getline(&line, &size, file) >= 0)
		TRY(read_line(line, name, host, keys));
	return feof(file) ? 0 : last_error();
}

/* ssh goes by the host's name alone only if no line has the port. */
static bool is_usable(const struct keys *keys, const struct key *key)
{
	for (const struct key *other = keys->each; other < keys->each + keys->count; other++)
		if (other->is_revoked ? text_equal(other->text, key->text)
				      : key->lacks_port && !other->lacks_port)
			return false;
	return true;
}

/* Writes the usable keys of the type that has that index among those with any. Returns 1 if there
 * is such a type. */
static int write_keys(const struct keys *keys, unsigned index, const char *name, int fd)
{
	for (size_t type = 0; type < ARRAY_SIZE(types); type++) {
		bool has_any = false;

		for (const struct key *key = keys->each; key < keys->each + keys->count; key++) {
			if (key->type != type || !is_usable(keys, key))
				continue;
			has_any = true;
			if (index == 0 &&
			    dprintf(fd, "%s %s %s\n", name, types[type], key->text) < 0)
				return last_error();
		}
		if (has_any && index-- == 0)
			return 1;
	}
	return 0;
}

static char *name_of(const char *host, const char *port)
{
	return text_equal(port, "22") ? strdup(host) : text_new("[%s]:%s", host, port);
}

int known_hosts_extract(const char *path, const char *host, const char *port, unsigned index,
			int *ret)
{
	CLEANUP(keys_clear) struct keys keys = { 0 };
	CLEANUP(freep) char *lower = strdup(host);

	for (char *c = lower; c && *c; c++)
		*c = (char)tolower((unsigned char)*c);
	CLEANUP(freep) char *name = lower ? name_of(lower, port) : NULL;
	CLEANUP(freep) char *name_as_given = name_of(host, port);
	if (!name || !name_as_given)
		return -ENOMEM;
	TRY(read_keys(path, name, lower, &keys));

	CLEANUP(closep) int fd = memfd_create("known_hosts", MFD_CLOEXEC);
	int found = fd < 0 ? last_error() : write_keys(&keys, index, name_as_given, fd);
	TRY(found);
	*ret = take_fd(&fd);
	return found;
}
