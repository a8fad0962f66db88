#include "pace.h"

#include <curl/curl.h>

#include "../unit/support/check.h"
#include "../unit/support/wrap.h"
#include "base/priority.h"
#include "base/tasks.h"
#include "fault.h"
#include "server.h"

/* Nearly every transfer is over within this many ticks, which therefore take no real time. */
#define FREE_TICKS 20

WRAP(curl_multi_add_handle);
WRAP(curl_multi_remove_handle);
WRAP(priority_lower_process);
WRAP(priority_lower_thread);

static struct transfer {
	CURL *easy; /* NULL while the entry is free */
	unsigned refusals_before;
} transfers[8];

static unsigned ticks;

static void on_tick(struct task_timer *timer)
{
	(void)timer;
	if (++ticks > FREE_TICKS)
		nanosleep(&(struct timespec){ .tv_nsec = NSEC_PER_MSEC }, NULL);
	pace_adjust();
}

void pace_adjust(void)
{
	static struct task_timer ticker = { .fire = on_tick };
	unsigned lively = 0;

	/* Refused memory, libcurl may forget a socket or a timer. Then only a deadline helps. */
	FOR_EACH_CASE (transfer, transfers)
		lively += transfer->easy && transfer->refusals_before == fault_refusals();
	task_timer_set(&ticker, lively > server_hanging() ? 1 : FOREVER);
}

static void replace(const CURL *old, struct transfer new)
{
	/* The virtual clock waits for a worker anyway. */
	if (gettid() != getpid())
		return;
	FOR_EACH_CASE (transfer, transfers)
		if (transfer->easy == old) {
			*transfer = new;
			break;
		}
	ticks = 0;
	pace_adjust();
}

CURLMcode wrap_curl_multi_add_handle(CURLM *multi, CURL *easy)
{
	struct transfer transfer = { easy, fault_refusals() };
	CURLMcode code = real_curl_multi_add_handle(multi, easy);

	if (code == CURLM_OK)
		replace(NULL, transfer);
	return code;
}

CURLMcode wrap_curl_multi_remove_handle(CURLM *multi, CURL *easy)
{
	replace(easy, (struct transfer){ 0 });
	return real_curl_multi_remove_handle(multi, easy);
}

/* At the lowest priority, each film would take seconds whenever other tests are running. */
void wrap_priority_lower_process(void)
{
}

void wrap_priority_lower_thread(void)
{
}
