#include "arguments.h"

#include <getopt.h>

#include "base/units.h"
#include "buildinfo.h"
#include "help.h"
#include "protocol/places.h"

enum {
	OPTION_JSON = 1,
	OPTION_TIMEOUT,
	OPTION_VERSION,
};

static const struct option options[] = {
	{ "socket", required_argument, NULL, 's' },
	{ "instance", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "note", required_argument, NULL, OPTION_NOTE },
	{ "no-wait", no_argument, NULL, OPTION_NO_WAIT },
	{ "retry", no_argument, NULL, OPTION_RETRY },
	{ "now", no_argument, NULL, OPTION_NOW },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "pending", no_argument, NULL, OPTION_PENDING },
	{ "trigger", required_argument, NULL, OPTION_TRIGGER },
	{ "event", required_argument, NULL, OPTION_EVENT },
	{ "best", no_argument, NULL, OPTION_BEST },
	{ "until", required_argument, NULL, OPTION_UNTIL },
	{ "series", required_argument, NULL, OPTION_SERIES },
	{ "masks", required_argument, NULL, OPTION_MASKS },
	{ "force", no_argument, NULL, OPTION_FORCE },
	{ "yes", no_argument, NULL, OPTION_YES },
	{ "films", no_argument, NULL, OPTION_FILMS },
	{ "hours", required_argument, NULL, OPTION_HOURS },
	{ "fps", required_argument, NULL, OPTION_FPS },
	{ "width", required_argument, NULL, OPTION_WIDTH },
	{ "length", required_argument, NULL, OPTION_LENGTH },
	{ 0 },
};

/* getopt_long() takes the beginning of a name, if only one option has it. */
static int refuse_long_option(const char *name, struct error *error)
{
	struct suggestion suggestion = { .typed = name };
	const char *begun[ARRAY_SIZE(options)];
	size_t count = 0;

	for (const struct option *option = options; option->name; option++) {
		suggestion_offer(&suggestion, option->name);
		if (text_starts_with(option->name, name))
			begun[count++] = option->name;
	}
	if (count == 0 && suggestion.best)
		return FAIL(error, -EINVAL, "There is no option --%s; did you mean --%s?", name,
			    suggestion.best);
	if (count == 0)
		return FAIL(error, -EINVAL, "There is no option --%s. camctl --help lists them.",
			    name);
	if (count == 1)
		return FAIL(error, -EINVAL, "--%s takes no value.", begun[0]);

	FAIL(error, 0, "--%s may be --%s", name, begun[0]);
	for (size_t i = 1; i < count; i++)
		text_append(error->text, sizeof(error->text), "%s--%s",
			    i + 1 < count ? ", " : " or ", begun[i]);
	text_append(error->text, sizeof(error->text), ". Spell it out.");
	return -EINVAL;
}

/* `arguments` begin where getopt_long() did. It passes over those that are no options. */
static int refuse_option(char **arguments, struct error *error)
{
	char name[48];

	while (arguments[0][0] != '-' || !arguments[0][1])
		arguments++;
	const char *word = *arguments + 1;
	bool is_long = word[0] == '-';

	text_format(name, sizeof(name), "%.*s", (int)strcspn(word + is_long, "="), word + is_long);
	if (is_long)
		return refuse_long_option(name, error);
	for (const struct option *option = options; option->name; option++)
		if (text_equal(name, option->name))
			return FAIL(error, -EINVAL, "There is no option -%s; did you mean --%s?",
				    name, name);
	return FAIL(error, -EINVAL, "There is no option -%c. camctl --help lists them.", optopt);
}

static int read_option(int option, struct invocation *invocation, struct error *error)
{
	if (option == 's')
		invocation->target.socket = optarg;
	else if (option == 'i')
		invocation->target.instance = optarg;
	else if (option == OPTION_JSON)
		invocation->json = true;
	else if (option == OPTION_TIMEOUT && duration_parse(optarg, &invocation->timeout) < 0)
		return FAIL(error, -EINVAL,
			    "--timeout needs a duration such as 500ms, 10s or 5min.");
	else if (option >= OPTION_OUTPUT)
		invocation_add_option(invocation, (enum command_option)option, optarg);
	return 0;
}

static int check_target(const struct target *target, struct error *error)
{
	if (target->instance && target->socket)
		return FAIL(error, -EINVAL, "-i and -s each choose a camd; give only one.");
	if (target->socket && !target->socket[0])
		return FAIL(error, -EINVAL, "-s needs the path of a socket.");
	if (target->instance && !is_instance_name(target->instance))
		return FAIL(error, -EINVAL,
			    "-i needs the NAME of camd@NAME: up to %d letters, digits, - and _.",
			    INSTANCE_NAME_MAX);
	return 0;
}

static int check_usage(const struct invocation *invocation, struct error *error)
{
	const struct command *command = invocation->command;
	size_t least = command->operands >= OPERANDS_ONE;
	bool takes_many =
		command->operands == OPERANDS_SEVERAL || command->operands == OPERANDS_ANY;
	size_t most = takes_many ? SIZE_MAX : command->operands != OPERANDS_NONE;

	for (const struct option *option = options; option->name; option++)
		if (option->val >= OPTION_OUTPUT &&
		    (invocation->options & ~command->options & (unsigned)option->val))
			return FAIL(error, -EINVAL, "%s does not take --%s.", command->name,
				    option->name);
	if (invocation->operand_count < least || invocation->operand_count > most)
		return FAIL(error, -EINVAL, "Usage: camctl %s %s", command->name, command->usage);
	if (invocation->json && text_equal(option_value(invocation, OPTION_OUTPUT) ?: "", "-"))
		return FAIL(error, -EINVAL, "--json and -o - cannot both have standard output.");
	if (command->check)
		TRY(command->check(invocation, error));
	return check_target(&invocation->target, error);
}

/* A printer's macro passes its file's name blindly, and that may begin with a dash. So the last
 * word, after "series start", is a name unless it spells out an option. */
static bool ends_with_name(int argc, char **argv)
{
	const char *last = argv[argc - 1];

	if (argc < 4 || !text_equal(argv[argc - 3], "series") ||
	    !text_equal(argv[argc - 2], "start"))
		return false;
	for (const struct option *option = options; option->name; option++)
		if (text_starts_with(last, "--") && text_equal(last + 2, option->name))
			return false;
	return !text_equal(last, "-h") && !text_equal(last, "--");
}

int arguments_read(int argc, char **argv, struct invocation *invocation, struct error *error)
{
	int count = argc - ends_with_name(argc, argv);
	bool help = false;
	int option;

	for (int first = optind; (option = getopt_long(count, argv, ":i:s:o:h", options, NULL)) > 0;
	     first = optind) {
		if (option == OPTION_VERSION) {
			puts("camctl " PACKAGE_VERSION);
			return 0;
		}
		if (option == ':')
			return FAIL(error, -EINVAL, "%s needs a value.", argv[optind - 1]);
		if (option == '?')
			return refuse_option(argv + first, error);
		help |= option == 'h';
		TRY(read_option(option == 'o' ? OPTION_OUTPUT : option, invocation, error));
	}
	if (optind < argc && text_equal(argv[optind], "help")) {
		help = true;
		optind++;
	}
	if (optind == argc) {
		print_help(help ? stdout : stderr);
		return help ? 0 : -EINVAL;
	}

	TRY(command_find(argv[optind], &invocation->command, error));
	if (help) {
		print_command_help(invocation->command);
		return 0;
	}
	invocation->operands = argv + optind + 1;
	invocation->operand_count = (size_t)(argc - optind - 1);
	return check_usage(invocation, error) ?: 1;
}
