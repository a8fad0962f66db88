/* What users may do with stored pictures: look at them, queue them again, and drop debts. */
#include <inttypes.h>
#include <strings.h>

#include "base/log.h"
#include "base/units.h"
#include "service/internal.h"

int service_list(struct service *service, const struct query *query, struct page *ret,
		 struct error *error)
{
	return store_list(service->store, query, ret, error);
}

int service_list_days(struct service *service, msec_t before, struct days *ret, struct error *error)
{
	return store_list_days(service->store, before, ret, error);
}

int service_list_day(struct service *service, const struct day_query *query, struct day_page *ret,
		     struct error *error)
{
	return store_list_day(service->store, query, ret, error);
}

static int name_if_missing(int r, int64_t id, struct error *error)
{
	if (r != -ENODATA)
		return r;
	if (id == 0)
		return FAIL(error, -ENOENT, "The store has no pictures.");
	return FAIL(error, -ENOENT, "The store has no picture %" PRId64 ". camctl list shows them.",
		    id);
}

int service_get(struct service *service, int64_t id, struct record *ret, struct error *error)
{
	return name_if_missing(store_find(service->store, id, ret, error), id, error);
}

int service_read(struct service *service, int64_t id, struct picture *ret, struct blob **jpeg,
		 struct error *error)
{
	return name_if_missing(store_read(service->store, id, ret, jpeg, error), id, error);
}

int find_account(struct service *service, const char *name, struct account *ret,
		 struct error *error)
{
	const struct ledger *ledger = store_ledger(service->store);
	const char *bare = strncasecmp(name, "uplink:", 7) == 0 ? name + 7 : name;
	char known[sizeof(error->text)] = "";

	TRY(refuse_if_stopping(service, error));
	TRY(store_await_ledger(service->store, error));
	for (size_t i = 0; i < ledger->account_count; i++) {
		*ret = ledger->accounts[i];
		if (strcasecmp(bare, ret->name) == 0)
			return 0;
		if (!ret->is_parked)
			text_append(known, sizeof(known), "%s%s", known[0] ? ", " : "", ret->name);
	}
	return FAIL(error, -ENOENT, "There is no uplink \"%.64s\"; camd has %s.", name,
		    known[0] ? known : "none");
}

int refuse_if_departed(const struct account *account, struct error *error)
{
	if (account->configured)
		return 0;
	return FAIL(error, -ENOENT, "Uplink %s has left the configuration. Put [uplink %s] back.",
		    account->name, account->name);
}

static int say_how_far(int code, int64_t count, struct error *error)
{
	if (code != -ECANCELED)
		return code;
	return FAIL(error, code, "It had come to %" PRId64 " picture%s. Run it again for the rest.",
		    count, plural(count));
}

int service_resend(struct service *service, const char *uplink, msec_t since, struct tally *ret,
		   struct error *error)
{
	TRY(find_account(service, uplink, &ret->account, error));
	TRY(refuse_if_departed(&ret->account, error));
	int r = store_resend(service->store, ret->account.name, since, &ret->count, error);
	return say_how_far(r, ret->count, error);
}

int service_forget(struct service *service, const char *uplink, struct tally *ret,
		   struct error *error)
{
	TRY(find_account(service, uplink, &ret->account, error));
	int r = store_forget(service->store, ret->account.name, &ret->count, error);
	if (ret->count > 0)
		log_info("Uplink %s is no longer owed %" PRId64 " picture%s, on request.",
			 ret->account.name, ret->count, plural(ret->count));
	return say_how_far(r, ret->count, error);
}
