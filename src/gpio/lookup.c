#include "gpio/lookup.h"

#include <glob.h>
#include <strings.h>

#define MAX_CHIPS 32

/* The chips behind the pin headers of the Raspberry Pi 1 to 3, 4 and 5. */
static const char *const header_labels[] = { "pinctrl-bcm2835", "pinctrl-bcm2711", "pinctrl-rp1" };

struct chips {
	glob_t paths;
	struct chip *open[MAX_CHIPS]; /* NULL where a path would not open */
	size_t count;
	int failure; /* why a path would not open */
};

static void chips_close(struct chips *chips)
{
	for (size_t i = 0; i < chips->count; i++)
		chip_close(chips->open[i]);
	globfree(&chips->paths);
}

static void chips_open(struct chips *chips, const char *pattern)
{
	if (glob(pattern, 0, NULL, &chips->paths) != 0)
		return;
	chips->count = MIN(chips->paths.gl_pathc, MAX_CHIPS);
	for (size_t i = 0; i < chips->count; i++)
		chips->failure =
			chip_open(chips->paths.gl_pathv[i], &chips->open[i]) ?: chips->failure;
}

static struct chip **find_chip(struct chips *chips, const char *name)
{
	for (size_t i = 0; i < chips->count; i++) {
		const char *path = chips->paths.gl_pathv[i];

		if (chips->open[i] && (text_equal(name, chip_label(chips->open[i])) ||
				       text_equal(name, path) || text_equal(name, basename(path))))
			return &chips->open[i];
	}
	return NULL;
}

static struct chip **find_header(struct chips *chips)
{
	for (size_t i = 0; i < ARRAY_SIZE(header_labels); i++) {
		struct chip **header = find_chip(chips, header_labels[i]);

		if (header)
			return header;
	}
	return chips->count == 1 && chips->open[0] ? &chips->open[0] : NULL;
}

static struct chip **find_owner(struct chips *chips, const char *line)
{
	for (size_t i = 0; i < chips->count; i++)
		if (chips->open[i] && chip_find_line(chips->open[i], line) >= 0)
			return &chips->open[i];
	return NULL;
}

/* The digits of "17" or "GPIO17", or NULL. */
static const char *digits_of(const char *line)
{
	const char *digits = strncasecmp(line, "GPIO", 4) == 0 ? line + 4 : line;

	return digits[0] && !digits[strspn(digits, "0123456789")] ? digits : NULL;
}

/* Older Raspberry Pi kernels call GPIO2 "SDA1", so that form is an offset as well as a name. */
static int find_offset(struct chip *chip, const char *line)
{
	const char *digits = digits_of(line);

	if (digits != line) {
		int offset = chip_find_line(chip, line);

		if (offset >= 0 || !digits)
			return offset;
	}
	unsigned long offset = strtoul(digits, NULL, 10);
	return offset < chip_line_count(chip) ? (int)offset : -ENOENT;
}

static int no_chip(const struct chips *chips, const char *chip, struct error *error)
{
	if (chips->failure == -EACCES || chips->failure == -EPERM)
		return FAIL(error, -EACCES,
			    "permission denied on /dev/gpiochip*. Install camd's udev rule, or add "
			    "camd's user to the group that owns them.");
	if (chips->failure < 0)
		return FAIL(error, chips->failure, "cannot open a GPIO chip: %s.",
			    strerror(-chips->failure));
	if (chip[0])
		return FAIL(error, -ENODEV, "there is no chip \"%s\". gpiodetect lists them.",
			    chip);
	if (chips->count == 0)
		return FAIL(error, -ENODEV, "this machine has no GPIO chip.");
	return FAIL(error, -ENODEV, "it is not clear which chip has it. Set chip as well as line.");
}

int line_lookup(const char *chip, const char *line, struct chip **ret, struct error *error)
{
	CLEANUP(chips_close) struct chips chips = { 0 };

	chips_open(&chips, chip[0] == '/' ? chip : "/dev/gpiochip*");
	struct chip **found = chip[0] ? find_chip(&chips, chip) : find_header(&chips);
	if (!chip[0] && (!found || find_offset(*found, line) < 0))
		found = find_owner(&chips, line) ?: found;
	if (!found)
		return no_chip(&chips, chip, error);

	int offset = find_offset(*found, line);
	if (offset < 0)
		return FAIL(error, -ENOENT, "the chip %s has no such line. gpioinfo lists them.",
			    chip_label(*found));
	*ret = TAKE(*found);
	return offset;
}

static bool is_header(const char *chip)
{
	for (size_t i = 0; i < ARRAY_SIZE(header_labels); i++)
		if (text_equal(chip, header_labels[i]))
			return true;
	return !chip[0];
}

bool line_is_same(const char *chip_a, const char *line_a, const char *chip_b, const char *line_b)
{
	const char *digits_a = digits_of(line_a);
	const char *digits_b = digits_of(line_b);

	if (!text_equal(basename(chip_a), basename(chip_b)) &&
	    !(is_header(chip_a) && is_header(chip_b)))
		return false;
	return digits_a && digits_b ? strtoul(digits_a, NULL, 10) == strtoul(digits_b, NULL, 10)
				    : text_equal(line_a, line_b);
}
