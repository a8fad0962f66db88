/* An uplink's life, and what others ask of it. */
#include "base/tasks.h"
#include "base/units.h"
#include "uplink/address.h"
#include "uplink/internal.h"

int uplink_new(const struct uplink_settings *settings, struct store *store, struct task_event *news,
	       struct uplink **ret)
{
	struct uplink *uplink = malloc(sizeof(*uplink));

	if (!uplink)
		return -ENOMEM;
	*uplink = (struct uplink){
		.settings = settings,
		.store = store,
		.news = news,
		.transport.settings = settings,
		.backoff = { .first = SECOND, .cap = MINUTE },
	};
	*ret = uplink;
	return 0;
}

void uplink_free(struct uplink *uplink)
{
	if (!uplink)
		return;
	transport_clear(&uplink->transport);
	blob_unref(uplink->unstored.jpeg);
	free(uplink);
}

void uplink_observe(struct uplink *uplink, delivered_fn *delivered, void *arg)
{
	uplink->delivered = delivered;
	uplink->observer = arg;
}

struct uplink_account uplink_account_for(const struct uplink_settings *settings)
{
	bool is_latest = settings->mode == MODE_LATEST;
	struct uplink_account uplink_account = {
		.wants_latest_only = is_latest,
		/* Becoming `latest` says nothing against what it was sent as an archive. */
		.may_discard = is_latest ? settings->keeps == KEEPS_NO : !uplink_keeps(settings),
		.destination = text_checksum(settings->url ?: settings->command ?: "") +
			       uplink_files_pictures(settings),
		.shrinks = settings->shrink_to > 0,
		.unwanted = settings->unwanted,
		.expire = settings->expire,
	};

	text_copy(uplink_account.name, sizeof(uplink_account.name), settings->name);
	return uplink_account;
}

bool uplink_wants(const struct uplink *uplink, const struct picture *picture)
{
	return !(uplink->settings->unwanted & 1U << picture->trigger);
}

int uplink_retry(struct uplink *uplink, struct error *error)
{
	const char *name = uplink->settings->name;
	int64_t rejected = store_account(uplink->store, name).rejected;

	uplink->refusals = 0;
	uplink_end_backoff(uplink);
	if (rejected > 0)
		TRY(store_retry_rejected(uplink->store, name, error));
	uplink->requeued += rejected;
	return 0;
}

void uplink_offer(struct uplink *uplink, const struct picture *picture, struct blob *jpeg)
{
	bool is_older = picture->id > 0 && picture->id < uplink->unstored.picture.id;

	if (uplink->settings->mode != MODE_LATEST || !uplink_wants(uplink, picture) || is_older)
		return;
	blob_unref(TAKE(uplink->unstored.jpeg));
	if (!jpeg)
		return;
	uplink->unstored.picture = *picture;
	uplink->unstored.jpeg = blob_ref(jpeg);
	uplink->unstored.offered_at = task_now_ms();
	/* Outside a transfer, the queue may be waiting for a disk that is stuck. */
	if (!uplink->turn.is_held)
		task_event_pulse(&uplink->held);
	task_event_pulse(uplink->news);
}

struct uplink *uplink_hold(struct uplink *uplink)
{
	uplink->holds++;
	task_event_pulse(&uplink->held);
	return uplink;
}

void uplink_release(struct uplink *uplink)
{
	if (uplink && --uplink->holds == 0)
		task_event_pulse(uplink->news);
}

int uplink_probe(const struct uplink_settings *settings, struct error *finding)
{
	CLEANUP(transport_clear) struct transport transport = { .settings = settings };
	CLEANUP(freep) char *url = NULL;
	msec_t timeout = settings->timeout ?: BASE_TIMEOUT;

	if (settings->is_held_back)
		return FAIL(finding, -EINVAL, HELD_BACK);
	int r = address_shared(settings, &url);
	if (r == -ENODATA)
		return FAIL(finding, 0, "its host depends on the picture, so only one can try it.");
	TRY(r);
	r = WAIT_FOR_MS(timeout, transport_type_of(settings)->probe(&transport, url, finding));
	if (r == -ETIME)
		return FAIL(finding, -ETIMEDOUT, "no answer within %s. Check the server.",
			    duration_format(timeout).text);
	return r;
}

struct uplink_status uplink_status(const struct uplink *uplink)
{
	struct account account = store_account(uplink->store, uplink->settings->name);

	if (uplink->unstored.jpeg && account.pending == 0) {
		account.pending = 1;
		account.oldest = uplink->unstored.picture.taken.unix_ms;
	}
	/* With nothing left to try, nothing could ever show that it has mended. */
	bool is_failing = problem_is_present(&uplink->failure) && account.pending > 0;

	return (struct uplink_status){
		.name = uplink->settings->name,
		.mode = uplink->settings->mode,
		.pending = account.pending,
		.rejected = account.rejected,
		.missing = account.missing,
		.oldest = account.oldest,
		.counts = uplink->counts,
		.failure = is_failing ? uplink->failure.cause.text : NULL,
		.rejection = uplink->rejection.text[0] ? uplink->rejection.text : NULL,
	};
}

const char *uplink_mode_name(enum uplink_mode mode)
{
	return mode == MODE_LATEST ? "latest" : "archive";
}
