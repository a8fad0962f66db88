#include "panel.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/tasks.h"
#include "gpio/chip.h"
#include "verdict.h"

struct chip {
	int edge_fds[2];
	bool is_driven;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct chip *watched;
static atomic_bool is_down;
static atomic_bool is_lit;

static bool move_button(bool down)
{
	const nsec_t record[] = { !down, task_now_ns() };

	pthread_mutex_lock(&mutex);
	bool is_seen = watched && write(watched->edge_fds[1], record, sizeof(record)) > 0;
	is_down = down && is_seen;
	pthread_mutex_unlock(&mutex);
	return is_seen;
}

bool panel_press(msec_t duration)
{
	if (!move_button(true))
		return false;
	ignore_result(task_sleep_ms(duration, "the finger"));
	return move_button(false);
}

bool panel_is_lit(void)
{
	return is_lit;
}

int chip_open(const char *path, struct chip **ret)
{
	(void)path;
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return -ENOMEM;
	**ret = (struct chip){ .edge_fds = { -1, -1 } };
	return 0;
}

void chip_close(struct chip *chip)
{
	if (!chip)
		return;
	REQUIRE(!chip->is_driven || !is_lit, "the LED was left on");
	pthread_mutex_lock(&mutex);
	if (watched == chip)
		watched = NULL;
	pthread_mutex_unlock(&mutex);
	closep(&chip->edge_fds[0]);
	closep(&chip->edge_fds[1]);
	free(chip);
}

const char *chip_label(struct chip *chip)
{
	(void)chip;
	return "panel";
}

unsigned chip_line_count(struct chip *chip)
{
	(void)chip;
	return 2;
}

int chip_find_line(struct chip *chip, const char *name)
{
	(void)chip;
	(void)name;
	return -ENOENT;
}

int chip_watch(struct chip *chip, unsigned offset, enum bias bias)
{
	(void)offset;
	(void)bias;
	if (pipe2(chip->edge_fds, O_CLOEXEC) < 0)
		return last_error();
	pthread_mutex_lock(&mutex);
	REQUIRE(!watched, "the button's line was taken twice");
	watched = chip;
	pthread_mutex_unlock(&mutex);
	return chip_get(chip);
}

int chip_drive(struct chip *chip, unsigned offset, bool high)
{
	(void)offset;
	chip->is_driven = true;
	return chip_set(chip, high);
}

int chip_get(struct chip *chip)
{
	(void)chip;
	return !is_down;
}

int chip_set(struct chip *chip, bool high)
{
	(void)chip;
	is_lit = high;
	return 0;
}

int chip_edge_fd(struct chip *chip)
{
	return chip->edge_fds[0];
}

int chip_read_edge(struct chip *chip, struct edge *ret)
{
	nsec_t record[2];

	if (read(chip->edge_fds[0], record, sizeof(record)) < 0)
		return last_error();
	*ret = (struct edge){ .high = record[0], .time = record[1] };
	return 0;
}
