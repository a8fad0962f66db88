#include "base/token.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

struct counts {
	size_t digits;
	size_t capitals;
	size_t inner_capitals; /* that follow a small letter */
	size_t changes;	       /* between letters and digits */
};

static struct counts count_characters(const char *text, size_t length)
{
	struct counts counts = { 0 };

	for (size_t i = 0; i < length; i++) {
		unsigned char now = (unsigned char)text[i];
		unsigned char before = i > 0 ? (unsigned char)text[i - 1] : '/';

		if (now == '%') {
			i += 2;
			continue;
		}
		counts.digits += !!isdigit(now);
		counts.capitals += !!isupper(now);
		counts.inner_capitals += isupper(now) && islower(before);
		counts.changes +=
			isalnum(now) && isalnum(before) && !isdigit(now) != !isdigit(before);
	}
	return counts;
}

/* People name folders with words and numbers. Tokens are longer, or mix the two. */
static bool is_random(const char *run, size_t length)
{
	struct counts counts = count_characters(run, length);

	return length >= 16 || (length >= 10 && counts.digits > 0) ||
	       (length >= 6 && (counts.changes >= 2 || counts.capitals >= 3));
}

/* Dashes can cut a token into runs that each pass for a word. */
static bool is_random_as_a_whole(const char *segment, size_t length)
{
	struct counts counts = count_characters(segment, length);

	return length >= 8 &&
	       (counts.inner_capitals >= 2 || counts.changes + counts.inner_capitals >= 3);
}

static bool is_word_of(const char *text, size_t length, const char *const *words)
{
	for (; *words; words++)
		if (length == strlen(*words) && strncasecmp(text, *words, length) == 0)
			return true;
	return false;
}

static const char *const secret_words[] = { "auth",    "hook",	   "hooks",  "key",
					    "pass",    "password", "secret", "token",
					    "webhook", "webhooks", NULL };

static bool follows_secret_word(const char *path, const char *at)
{
	const char *end = at - 1;
	const char *start = end;

	while (start > path && start[-1] != '/')
		start--;
	return is_word_of(start, (size_t)(end - start), secret_words);
}

bool is_token_at(const char *path, const char *at, size_t length)
{
	const char *end = at + length;
	bool is_labelled = length > 0 && at[0] != '{' && follows_secret_word(path, at);

	if (is_random_as_a_whole(at, length))
		return true;
	while (!is_labelled && at < end) {
		size_t run = 0;

		while (at + run < end && isalnum((unsigned char)at[run]))
			run++;
		if (is_random(at, run) || strchr("=:;", *at) ||
		    (run < length && is_word_of(at, run, secret_words)))
			return true;
		at += *at == '{' ? strcspn(at, "}/") : *at == '%' ? strlen("%20") : MAX(run, 1);
	}
	return is_labelled;
}
