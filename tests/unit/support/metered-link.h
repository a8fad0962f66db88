/* The real daemon on a simulated link, on the virtual clock. The link keeps a count of its own, as
 * a mobile network does. */
#pragma once

#include "running.h"
#include "zone.h"

#define FEBRUARY utc(2027, 2, 1, 0, 0, 0)
#define MONTH (28 * DAY)
#define IDS_MAX 20000

/* What the link charges for a picture, which is about what the budget expects at most. */
#define COST INT64_C(12000)

#define NAS "[uplink nas]\nurl = http://127.0.0.1/nas/\n"
#define SITE "[uplink site]\nurl = http://127.0.0.1/site.jpg\nmode = latest\n"

extern struct metered_link {
	enum {
		LINK_UP,
		LINK_DOWN,
		NAS_REFUSES, /* after it has taken the body */
		NAS_REJECTS, /* before that */
	} state;
	_Atomic msec_t clock_error; /* of camd's wall clock */
	msec_t film_delay;	    /* how much longer than a picture a film takes */
	int picture_socket; /* these two are the meter's during a transfer, and never connect */
	int film_socket;

	int64_t bytes;
	int64_t wasted;
	unsigned to_site;
	msec_t site_at;
	msec_t longest_site_gap;
	unsigned to_nas;
	unsigned films;
	unsigned reads;
	bool nas_has[IDS_MAX];
} sim;

/* Starts the daemon at that time, with a link that is up and has carried nothing. */
void start_at(msec_t time, const char *settings);

int metered_link_leave(void **state);
#define link_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, metered_link_leave)

/* The wall clock, without `clock_error`. */
msec_t true_time(void);

/* Of the first uplink. */
struct uplink_status nas(void);

/* Returns the picture's id. */
int64_t snap(void);

/* Makes the store owe "nas" the films "daily", until the next start. make_film() does so too. */
void declare_film(void);
void make_film(int64_t bytes);
