#include "config/typos.h"

#include <ctype.h>
#include <fnmatch.h>

#include "net/url.h"

/* The joiners are left out, because Persian and emoji need them. */
static const struct invisible {
	const char *first;
	const char *last;
	const char *name;
} invisibles[] = {
	{ "\x01", "\x08", "a control character" },
	{ "\x0b", "\x1f", "a control character" },
	{ "\x7f", "\x7f", "a control character" },
	{ "\u00a0", "\u00a0", "a no-break space" },
	{ "\u00ad", "\u00ad", "a soft hyphen" },
	{ "\u2000", "\u200a", "a typographic space" },
	{ "\u200b", "\u200b", "a zero-width space" },
	{ "\u200e", "\u200f", "a text-direction mark" },
	{ "\u202a", "\u202e", "a text-direction mark" },
	{ "\u202f", "\u202f", "a no-break space" },
	{ "\u2060", "\u2060", "a zero-width space" },
	{ "\u2066", "\u2069", "a text-direction mark" },
	{ "\u3000", "\u3000", "a full-width space" },
	{ "\ufeff", "\ufeff", "a zero-width space" },
};

/* UTF-8 sorts in the order of its code points, so strncmp() can test a range. */
const char *invisible_at(const char *text)
{
	for (const struct invisible *each = invisibles; each < invisibles + ARRAY_SIZE(invisibles);
	     each++)
		if (strncmp(text, each->first, strlen(each->first)) >= 0 &&
		    strncmp(text, each->last, strlen(each->last)) <= 0)
			return each->name;
	return NULL;
}

const char *invisible_before(const char *text, const char *end)
{
	while (end > text)
		if (((unsigned char)*--end & 0xc0) != 0x80)
			return invisible_at(end);
	return NULL;
}

const char *invisible_within(const char *text, const char *end)
{
	while (text < end && !invisible_at(text))
		text++;
	return text < end ? invisible_at(text) : NULL;
}

bool is_curly_quote(const char *text)
{
	static const char *const quotes[] = {
		"\u2018", "\u2019", "\u201a", "\u201c", "\u201d", "\u201e", "\u00ab", "\u00bb",
	};

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (text_starts_with(text, quotes[i]))
			return true;
	return false;
}

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static bool has_curly_word(const char *text)
{
	for (; (text = strpbrk(text, " =")); text++)
		if (is_curly_quote(text + 1))
			return true;
	return false;
}

static const char *typo_in_secret(const char *text)
{
	if (matches("Bearer *", text))
		return "begins with \"Bearer\", which camd adds itself";
	if (matches("${*}", text))
		return "looks like a variable, but none is expanded here";
	return NULL;
}

static const char *typo_in_secret_file(const char *text)
{
	if (isblank((unsigned char)text[0]) || matches("*[ \t]", text))
		return "begins or ends with a blank, which counts as part of it";
	if (matches("\"*\"", text) || matches("'*'", text) || is_curly_quote(text))
		return "stands in quotes, which count as part of it";
	if (matches("*token[ =:]*", text) || matches("*password[ =:]*", text))
		return "seems to begin with a key; the file holds only the secret";
	return typo_in_secret(text);
}

static const char *typo_in_any(const char *text)
{
	if (strstr(text, " // "))
		return "includes what follows //; a comment begins with # or ;";
	if (matches("`*`", text))
		return "stands in backticks, which count as part of it";
	return NULL;
}

static const char *typo_in_command(const char *text)
{
	if (has_curly_word(text))
		return "has typographic quotes, which do not group words; use straight ones";
	if (text_starts_with(text, "\u2013") || strstr(text, " \u2014") || strstr(text, " \u2013"))
		return "has a typographic dash; an option begins with - or --";
	return NULL;
}

bool value_has_typo(const struct key *key, const char *text, struct error *advice)
{
	const char *invisible = invisible_within(text, strchr(text, '\0'));
	const char *typo = NULL;

	if (key->kind->is_prose)
		return false;
	if (invisible)
		return FAIL(advice, true, "has %s in it; type it again", invisible);
	if (key->kind->is_url && strstr(text, "://") && url_may_hide_password(text))
		return FAIL(advice, true, "has an @ after its host; " URL_PASSWORD_REMEDY);
	if (key->kind == &value_secret_file)
		typo = typo_in_secret_file(text);
	else if (key->kind == &value_secret)
		typo = typo_in_secret(text);
	else if (key->kind == &value_command || key->kind == &value_rpicam_arguments)
		typo = typo_in_command(text);
	typo = typo ?: typo_in_any(text);
	return typo && FAIL(advice, true, "%s", typo);
}

bool is_misnamed_drop_in(const char *name)
{
	static const char *const patterns[] = {
		"*.conf", "*.conf.txt", "*.config", "*.cfg", "*.cnf", "*.ini",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns) && name[0] != '.'; i++)
		if (matches(patterns[i], name))
			return fnmatch("*.conf", name, 0) != 0;
	return false;
}
