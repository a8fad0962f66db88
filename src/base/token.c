#include "base/token.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

/* People name folders with words and numbers. Tokens are longer, or mix the two. */
static bool is_random(const char *run, size_t length)
{
	size_t digits = 0;
	size_t capitals = 0;
	size_t changes = 0; /* between letters and digits */

	for (size_t i = 0; i < length; i++) {
		digits += !!isdigit((unsigned char)run[i]);
		capitals += !!isupper((unsigned char)run[i]);
		changes += i > 0 &&
			   !isdigit((unsigned char)run[i]) != !isdigit((unsigned char)run[i - 1]);
	}
	return length >= 16 || (length >= 10 && digits > 0) ||
	       (length >= 6 && (changes >= 2 || capitals >= 3));
}

static bool is_word_of(const char *text, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (length == strlen(*words) && strncasecmp(text, *words, length) == 0)
			return true;
	return false;
}

static const char *const heralds[] = { "auth",	 "hook",  "hooks",   "key",	 "pass", "password",
				       "secret", "token", "webhook", "webhooks", NULL };

static bool follows_herald(const char *path, const char *at)
{
	const char *end = at - 1;
	const char *start = end;

	while (start > path && start[-1] != '/')
		start--;
	return is_word_of(start, (size_t)(end - start), heralds);
}

bool is_token_at(const char *path, const char *at, size_t length)
{
	const char *end = at + length;
	bool is_heralded = length > 0 && at[0] != '{' && follows_herald(path, at);

	while (!is_heralded && at < end) {
		size_t run = 0;

		while (at + run < end && isalnum((unsigned char)at[run]))
			run++;
		if (is_random(at, run) || strchr("=:;", *at) ||
		    (run < length && is_word_of(at, run, heralds)))
			return true;
		at += *at == '{' ? strcspn(at, "}/") : *at == '%' ? strlen("%20") : MAX(run, 1);
	}
	return is_heralded;
}
