#include "metered-link.h"

#include <sys/socket.h>

#include "filming.h"
#include "uplink/transports/transport.h"
#include "wrap.h"

WRAP(clock_wall);
WRAP(clock_since_boot);
WRAP(clock_is_synchronized);
WRAP(store_begin_read);
WRAP(transport_type_of);

struct metered_link sim;

static _Thread_local bool is_loop_thread;
static _Atomic msec_t steady;
static _Atomic msec_t boot_time;
static struct error error;

msec_t wrap_clock_since_boot(void)
{
	if (is_loop_thread)
		steady = task_now_ms() + 1;
	return steady;
}

msec_t wrap_clock_wall(void)
{
	return wrap_clock_since_boot() + boot_time + sim.clock_error;
}

bool wrap_clock_is_synchronized(void)
{
	return false;
}

int wrap_store_begin_read(struct store *store, const char *uplink, int64_t after,
			  struct store_call **ret, struct error *why)
{
	assert_true(++sim.reads < IDS_MAX);
	return real_store_begin_read(store, uplink, after, ret, why);
}

msec_t true_time(void)
{
	return clock_since_boot() + boot_time;
}

static int await_server(struct transport *transport, const struct upload *upload)
{
	CLEANUP(closep) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	*(upload->film ? &sim.film_socket : &sim.picture_socket) = fd;
	meter_add_socket(transport->meter, fd);
	return task_sleep_ms(2 * SECOND + (upload->film ? sim.film_delay : 0), "the server");
}

static int send_upload(struct transport *transport, struct upload *upload, struct error *why)
{
	bool is_nas = text_equal(transport->settings->name, "nas");
	bool fails = sim.state == LINK_DOWN || (is_nas && sim.state == NAS_REFUSES);
	int64_t bytes =
		sim.state == LINK_DOWN ? 74 : COST + (upload->film ? upload->body->size : 0);

	if (sim.state == NAS_REJECTS)
		return FAIL(why, -EBADMSG, "it is too large.");
	meter_add_bytes(transport->meter, bytes);
	sim.bytes += transport->settings->is_metered ? bytes : 0;
	sim.wasted += fails ? bytes : 0;
	transport->took_body = sim.state != LINK_DOWN;
	TRY(await_server(transport, upload));
	if (fails)
		return FAIL(why, sim.state == LINK_DOWN ? -ECONNREFUSED : -EPROTO, "it fails.");

	if (upload->film) {
		sim.films++;
	} else if (is_nas) {
		sim.to_nas++;
		sim.nas_has[upload->picture->id % IDS_MAX] = true;
	} else {
		sim.to_site++;
		sim.longest_site_gap = MAX(sim.longest_site_gap, true_time() - sim.site_at);
		sim.site_at = true_time();
	}
	return 0;
}

const struct transport_type *wrap_transport_type_of(const struct uplink_settings *settings)
{
	static const struct transport_type transport = { .send = send_upload };

	(void)settings;
	return &transport;
}

void start_at(msec_t time, const char *settings)
{
	is_loop_thread = true;
	zone_set(ZONE_UTC);
	boot_time = time - clock_since_boot();
	sim = (struct metered_link){ .site_at = time };
	running_start(settings);
}

int metered_link_leave(void **state)
{
	running_stop();
	return load_leave(state);
}

struct uplink_status nas(void)
{
	return running_status()->uplinks[0];
}

int64_t snap(void)
{
	struct picture picture;

	assert_ok(snap_and_wait(&running->pipeline, NULL, &picture, &error));
	return picture.id;
}

void declare_film(void)
{
	struct uplink_account accounts[UPLINKS_MAX];
	const struct config *config = running->config;
	struct store_settings store = config->store;

	store.films[store.film_count++] = film_account("daily", "nas");
	uplinks_describe_accounts(config->uplinks, config->uplink_count, accounts);
	assert_ok(store_reconfigure(running->store, &store, accounts, config->uplink_count));
}

void make_film(int64_t bytes)
{
	struct film film = { "daily", span_of_day(clock_wall()), .frames = 1 };

	declare_film();
	assert_ok(film_store(running->store, &film, bytes, &error));
}
