#include "camera/rpicam-arguments.h"

#define BLANKS " \t"

/* With any of these, rpicam-still would not print one JPEG and end. */
static const struct {
	const char *name;
	char letter;
} reserved[] = {
	{ "--output", 'o' },	 { "--encoding", 'e' }, { "--raw", 'r' },     { "--signal", 's' },
	{ "--keypress", 'k' },	 { "--help", 'h' },	{ "--timelapse", 0 }, { "--datetime", 0 },
	{ "--list-cameras", 0 }, { "--timestamp", 0 },	{ "--version", 0 },
};

/* An option may be written --name VALUE, --name=VALUE, -n VALUE or -nVALUE. */
bool rpicam_arguments_have(const struct rpicam_arguments *arguments, const char *name, char letter)
{
	for (size_t i = 1; i < arguments->count; i++) {
		const char *word = arguments->words[i];

		if (letter && word[0] == '-' && word[1] == letter)
			return true;
		if (text_starts_with(word, name) && strcspn(word, "=") == strlen(name))
			return true;
	}
	return false;
}

/* Unquotes the word in place, and moves *rest to the next. */
static int take_word(char **rest, struct error *error)
{
	char *out = *rest;
	char *at = *rest;
	char quote = '\0';

	for (; *at && (quote || !strchr(BLANKS, *at)); at++)
		if (*at == quote)
			quote = '\0';
		else if (!quote && strchr("\"'", *at))
			quote = *at;
		else
			*out++ = *at;
	*rest = at + strspn(at, BLANKS);
	*out = '\0';
	return quote ? FAIL(error, -EINVAL, "a quote opens and does not close") : 0;
}

int rpicam_arguments_split(struct rpicam_arguments *arguments, const char *text,
			   struct error *error)
{
	arguments->count = 1;
	arguments->storage = strdup(text + strspn(text, BLANKS));
	if (!arguments->storage)
		return -ENOMEM;
	for (char *rest = arguments->storage; *rest;) {
		if (arguments->count > RPICAM_USER_WORDS)
			return FAIL(error, -EINVAL, "there may be %d words at most",
				    RPICAM_USER_WORDS);
		arguments->words[arguments->count++] = rest;
		TRY(take_word(&rest, error));
	}

	if (arguments->count > 1 && arguments->words[1][0] != '-')
		return FAIL(
			error, -EINVAL,
			"give only options, such as --awb daylight, without the program's name");
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		if (rpicam_arguments_have(arguments, reserved[i].name, reserved[i].letter))
			return FAIL(error, -EINVAL,
				    "leave out %s; camd has rpicam-still print one JPEG each time",
				    reserved[i].name);
	return 0;
}

void rpicam_arguments_default(struct rpicam_arguments *arguments, const char *name, char letter,
			      const char *value)
{
	if (rpicam_arguments_have(arguments, name, letter))
		return;
	arguments->words[arguments->count++] = name;
	if (value)
		arguments->words[arguments->count++] = value;
}
