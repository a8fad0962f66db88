#include "net/explanation.h"

#include <ctype.h>
#include <curl/curl.h>
#include <strings.h>

#include "base/token.h"
#include "net/url.h"
#include "protocol/rpc.h"

#define SPACES " \t\r\n"
#define TEXT_MAX 1024

/* A shorter run of a secret is found in too many words. */
#define SHORTEST_RUN 4

struct span {
	const char *at;
	size_t length;
};

/* Moves to the next run of letters and digits in *rest, or of bytes beyond ASCII. */
static bool next_run(struct span *rest, struct span *run)
{
	const char *end = rest->at + rest->length;
	const char *at = rest->at;

	while (at < end && !isalnum((unsigned char)*at) && isascii(*at))
		at++;
	run->at = at;
	while (at < end &&
	       (isascii(*run->at) ? isalnum((unsigned char)*at) && isascii(*at) : !isascii(*at)))
		at++;
	run->length = (size_t)(at - run->at);
	*rest = (struct span){ at, (size_t)(end - at) };
	return run->length > 0;
}

static bool has_run(struct span word, struct span wanted)
{
	if (wanted.length >= SHORTEST_RUN)
		return memmem(word.at, word.length, wanted.at, wanted.length);
	for (struct span run; next_run(&word, &run);)
		if (run.length == wanted.length && memcmp(run.at, wanted.at, run.length) == 0)
			return true;
	return false;
}

/* A server may escape a secret in any way, but its runs of letters and digits stay. */
static bool shares_run(struct span word, const char *secret, size_t length)
{
	struct span rest = { secret, length };

	if (length >= SHORTEST_RUN && memmem(word.at, word.length, secret, length))
		return true;
	for (struct span run; next_run(&rest, &run);)
		if (has_run(word, run))
			return true;
	return false;
}

/* Whether the word shows part of the secret. Either may be percent-encoded where the other is not.
 * If memory runs out, the answer is yes. */
static bool reveals(struct span word, const char *secret, size_t length)
{
	int word_length = 0;
	int secret_length = 0;

	if (length == 0)
		return false;
	char *plain_word = curl_easy_unescape(NULL, word.at, (int)word.length, &word_length);
	char *plain_secret = curl_easy_unescape(NULL, secret, (int)length, &secret_length);
	bool is_revealed = !plain_word || !plain_secret || shares_run(word, secret, length) ||
			   shares_run((struct span){ plain_word, (size_t)word_length },
				      plain_secret, (size_t)secret_length);

	curl_free(plain_word);
	curl_free(plain_secret);
	return is_revealed;
}

static bool reveals_text(struct span word, const char *secret)
{
	return secret && reveals(word, secret, strlen(secret));
}

/* Whether the word shows a value from a list such as "a=1&b=2". */
static bool reveals_values(struct span word, const char *list, char sign, const char *separator)
{
	for (const char *at = list; at && (at = strchr(at, sign));) {
		size_t length = strcspn(++at, separator);

		if (reveals(word, at, length))
			return true;
		at += length;
	}
	return false;
}

static bool reveals_url(struct span word, const char *url)
{
	const char *path = url_path(url);
	const char *login_end = memrchr(url, '@', (size_t)(path - url));
	const char *login = strstr(url, "://") ?: url;

	if (login_end && reveals(word, login, (size_t)(login_end - login)))
		return true;
	for (const char *at = path; *at == '/';) {
		size_t length = strcspn(++at, "/?");

		if (is_token_at(path, at, length) && reveals(word, at, length))
			return true;
		at += length;
	}
	return reveals_values(word, strchr(path, '?'), '=', "&");
}

/* A long mix of letters and digits may be a secret in Base64, a signature, or a request's id. */
static bool looks_random(struct span word)
{
	for (struct span run; next_run(&word, &run);) {
		size_t letters = 0;

		for (size_t i = 0; i < run.length; i++)
			letters += !isdigit((unsigned char)run.at[i]);
		if (run.length >= 12 && letters < run.length && letters > 0)
			return true;
	}
	return false;
}

static bool is_secret(struct span word, const struct secrets *secrets)
{
	return looks_random(word) || reveals_text(word, secrets->credentials->password) ||
	       reveals_text(word, secrets->credentials->token) ||
	       reveals_values(word, secrets->headers, ':', "\n") || reveals_url(word, secrets->url);
}

/* The word after the name of an authentication scheme is a login. */
static bool names_scheme(struct span word)
{
	return has_run(word, (struct span){ "Basic", strlen("Basic") }) ||
	       has_run(word, (struct span){ "Bearer", strlen("Bearer") });
}

struct explanation explanation_of_line(const char *line, const struct secrets *secrets)
{
	struct explanation out = { "" };
	bool follows_scheme = false;

	while (*(line += strspn(line, SPACES))) {
		struct span word = { line, strcspn(line, SPACES) };
		bool is_hidden = follows_scheme || is_secret(word, secrets);

		text_append(out.text, sizeof(out.text), "%s%.*s", out.text[0] ? " " : "",
			    is_hidden ? 3 : (int)word.length, is_hidden ? "..." : word.at);
		follows_scheme = names_scheme(word);
		line += word.length;
	}
	text_sanitize(out.text);
	return out;
}

static const char *message_in(const json_t *value)
{
	static const char *const keys[] = { "message", "description", "detail", "error" };

	for (int depth = 0; depth < 3 && json_is_object(value); depth++) {
		const json_t *inner = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(keys) && !inner; i++)
			inner = json_object_get(value, keys[i]);
		value = inner;
	}
	return json_string_value(value);
}

static void read_json(const char *body, char text[static TEXT_MAX])
{
	CLEANUP(json_decrefp) json_t *root = NULL;

	ignore_result(rpc_parse(body, strlen(body), &root, &(struct error){ 0 }));
	text_copy(text, TEXT_MAX, message_in(root) ?: body);
}

/* Copies an element's text, without any tags inside. Returns false if the element does not end. */
static bool read_element(const char *at, const char *closing, char text[static TEXT_MAX])
{
	static const struct {
		const char *name;
		char character;
	} entities[] = { { "&amp;", '&' },  { "&lt;", '<' },	{ "&gt;", '>' },
			 { "&quot;", '"' }, { "&#34;", '"' },	{ "&apos;", '\'' },
			 { "&#39;", '\'' }, { "&#039;", '\'' }, { "&nbsp;", ' ' } };
	const char *end = strcasestr(at, closing);
	size_t length = 0;

	for (; *at && (!end || at < end) && length < TEXT_MAX - 1; at++) {
		text[length++] = (char)(*at == '<' ? ' ' : *at);
		if (*at == '<')
			at = strchrnul(at, '>') - !strchr(at, '>');
		for (size_t i = 0; *at == '&' && i < ARRAY_SIZE(entities); i++)
			if (text_starts_with(at, entities[i].name)) {
				text[length - 1] = entities[i].character;
				at += strlen(entities[i].name) - 1;
			}
	}
	text[length] = '\0';
	return end;
}

/* S3 and Nextcloud have a message, and Apache a paragraph. nginx has only a title, which repeats
 * the status. Returns false if the text may be cut short. */
static bool read_markup(const char *body, char text[static TEXT_MAX])
{
	static const struct {
		const char *opening;
		const char *closing;
	} elements[] = { { "<message>", "</" },
			 { ":message>", "</" },
			 { "<p>", "</p>" },
			 { "<h1>", "</h1>" },
			 { "<title>", "</title>" } };

	for (size_t i = 0; i < ARRAY_SIZE(elements); i++) {
		const char *at = strcasestr(body, elements[i].opening);

		at = at ? at + strlen(elements[i].opening) : "";
		if (*at && (i < 3 || !isdigit((unsigned char)*at)))
			return read_element(at, elements[i].closing, text);
	}
	return true;
}

static bool is_text(const char *body)
{
	for (const char *c = body; *c && c < body + 16; c++)
		if ((iscntrl((unsigned char)*c) && !strchr(SPACES "\033", *c)) || *c == '\xff')
			return false;
	return true;
}

struct explanation explanation_find(const char *body, bool is_cut, const struct secrets *secrets)
{
	char text[TEXT_MAX] = "";

	body += text_bom_size(body);
	body += strspn(body, SPACES);
	if (*body == '<')
		is_cut &= !read_markup(body, text);
	else if (*body == '{')
		read_json(body, text);
	else if (is_text(body))
		text_copy(text, sizeof(text), body);

	size_t length = strlen(text);
	while (is_cut && length > 0 && !strchr(SPACES, text[length - 1]))
		text[--length] = '\0';
	return explanation_of_line(text, secrets);
}
