/* The keys of [network], and an uplink's rate. */
#include <ctype.h>
#include <strings.h>

#include "base/units.h"
#include "config/keys.h"
#include "config/loader.h"

/* Less is most likely a number without its unit. */
#define BUDGET_MIN 1000

/* At a lower rate, a transfer would pass for stalled. */
#define RATE_MIN 4000

/* Copies what stands before "/" or " per ", and returns what follows that, or NULL. */
static const char *split_at_per(const char *text, char *amount, size_t size)
{
	const char *slash = strchr(text, '/');
	const char *per = slash ?: strcasestr(text, " per ");

	text_format(amount, size, "%.*s", (int)(per ? (size_t)(per - text) : strlen(text)), text);
	if (!per)
		return NULL;
	per += slash ? strlen("/") : strlen(" per ");
	return per + strspn(per, " \t");
}

static int parse_budget(const struct value *value, void *field, struct error *error)
{
	struct allowance *allowance = field;
	char amount[64];
	const char *period = split_at_per(value->text, amount, sizeof(amount)) ?: "";
	bool is_monthly = names_match(period, "month") || names_match(period, "mo");
	int64_t bytes = 0;

	if (!names_match(value->text, "none") && !names_match(value->text, "off")) {
		if (size_parse(amount, &bytes) < 0 ||
		    !(is_monthly || names_match(period, "day") || names_match(period, "d")))
			return FAIL(
				error, -EINVAL,
				"it must be such as 5GB/month or 200MB/day, or none, not \"%.64s\"",
				value->text);
		if (bytes < BUDGET_MIN)
			return FAIL(
				error, -EINVAL,
				"\"%.64s\" would be %d bytes; give it a unit, as in 5GB/month, or "
				"write none",
				value->text, (int)bytes);
	}
	allowance->bytes = bytes;
	allowance->period = is_monthly ? PER_MONTH : PER_DAY;
	return 0;
}

/* Cuts the ending off the text, if it has it. */
static bool cut_ending(char *text, const char *ending)
{
	size_t length = strlen(text);
	bool has_it =
		length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;

	if (has_it)
		text[length - strlen(ending)] = '\0';
	return has_it;
}

/* Links are sold in bits and files measured in bytes, so a bare "b" could be either. */
static int parse_rate(const struct value *value, void *field, struct error *error)
{
	char amount[64];
	const char *per = split_at_per(value->text, amount, sizeof(amount) - 1) ?: "s";
	int64_t rate = 0;

	if (names_match(value->text, "none") || names_match(value->text, "off")) {
		*(int64_t *)field = 0;
		return 0;
	}
	for (size_t end = strlen(amount); end > 0 && isblank((unsigned char)amount[end - 1]);)
		amount[--end] = '\0';

	bool is_bits = strstr(amount, "bps")
			       ? cut_ending(amount, "bps")
			       : cut_ending(amount, "bit") || cut_ending(amount, "bits");
	if (is_bits)
		text_append(amount, sizeof(amount), "B");
	else
		cut_ending(amount, "ps");
	if (size_parse(amount, &rate) < 0 || strchr(amount, 'b') ||
	    !(names_match(per, "s") || names_match(per, "sec") || names_match(per, "second")))
		return FAIL(error, -EINVAL,
			    "it must be such as 100kB/s or 1Mbit/s, or none, not \"%.64s\"",
			    value->text);
	rate /= is_bits ? 8 : 1;
	if (rate < RATE_MIN)
		return FAIL(error, -EINVAL, "\"%.64s\" is below the least, which is 4kB/s",
			    value->text);
	*(int64_t *)field = rate;
	return 0;
}

static const struct value_kind value_budget = { .parse = parse_budget };
const struct value_kind value_byte_rate = { .parse = parse_rate };

const struct key network_keys[] = {
	{ "network", "budget", &value_budget, "none", CONFIG(budget.allowance) },
	{ "network", "reset_day", &value_integer, "1", CONFIG(budget.reset_day), .min = 1,
	  .max = 31 },
	{ 0 },
};

void loader_check_network(struct loader *loader)
{
	struct budget_settings *budget = &loader->config->budget;
	char *state = getenv("STATE_DIRECTORY");

	/* The service's own folder outlasts a store in RAM, or on a disk that is away. */
	budget->directory = state && state[0] == '/' && !strchr(state, ':')
				    ? state
				    : loader->config->store.directory;
	if (budget->reset_day != 1 && budget->allowance.bytes > 0 &&
	    budget->allowance.period == PER_DAY && loader_point_at(loader, &budget->reset_day))
		loader_mistake(
			loader,
			"reset_day: a daily budget begins anew at each midnight; remove this");
}
