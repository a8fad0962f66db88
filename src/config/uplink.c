/* The keys of [uplink NAME], and the checks between them. */
#include "config/keys.h"
#include "config/loader.h"
#include "config/uplink-values.h"
#include "net/url.h"
#include "uplink/template.h"

#define UPLINK(member) FIELD(struct uplink_settings, member)

#define TYPE_NAMES "auto", "http", "webdav", "s3", "ftp", "sftp", "prusa", "command"

#define PRUSA_URL "https://camera-service.prusa3d.com/v1/snapshot"

/* A smaller shrink_to is most likely a number without its unit. */
#define SHRINK_MIN 2000

const struct key uplink_keys[] = {
	{ "uplink", "url", &value_uplink_url, UPLINK(url) },
	{ "uplink", "type", &value_keyword, "auto", UPLINK(type), WORDS(TYPE_NAMES) },
	{ "uplink", "mode", &value_keyword, "archive", UPLINK(mode), WORDS("archive", "latest") },
	{ "uplink", "order", &value_keyword, "oldest", UPLINK(order), WORDS("oldest", "spread") },
	{ "uplink", "timeout", &value_timeout, "auto", UPLINK(timeout), .min = 1, .max = DAY },
	{ "uplink", "stall_timeout", &value_duration, "1min", UPLINK(stall_timeout), .min = SECOND,
	  .max = DAY },
	{ "uplink", "min_interval", &value_pause, "none", UPLINK(min_interval), .max = 7 * DAY },
	{ "uplink", "hours", &value_hours, "always", UPLINK(calendar.hours) },
	{ "uplink", "days", &value_days, "always", UPLINK(calendar.days_off) },
	{ "uplink", "rate", &value_byte_rate, "none", UPLINK(rate) },
	{ "uplink", "metered", &value_switch, "yes", UPLINK(is_metered) },
	{ "uplink", "width", &value_width, "none", UPLINK(width), .min = 16, .max = 65500 },
	{ "uplink", "shrink_to", &value_size_limit, "none", UPLINK(shrink_to), .min = 1 },
	{ "uplink", "only", &value_triggers, "all", UPLINK(unwanted) },
	{ "uplink", "per_event", &value_keyword, "all", UPLINK(per_event),
	  WORDS("all", "first", "best") },
	{ "uplink", "expire", &value_expiry, "never", UPLINK(expire), .min = 1, .max = 3650 * DAY },
	{ "uplink", "keeps", &value_keeps, "auto", UPLINK(keeps), WORDS("auto", "yes", "no") },
	{ "uplink", "metadata", &value_keyword, "auto", UPLINK(metadata),
	  WORDS("auto", "all", "minimal") },
	{ "uplink", "user", &value_text, UPLINK(credentials.user), .max = 256 },
	{ "uplink", "password", &value_secret, UPLINK(credentials.password) },
	{ "uplink", "password_file", &value_secret_file, UPLINK(credentials.password) },
	{ "uplink", "token", &value_secret, UPLINK(credentials.token) },
	{ "uplink", "token_file", &value_secret_file, UPLINK(credentials.token) },
	{ "uplink", "ca_file", &value_readable_path, UPLINK(credentials.ca_file) },
	{ "uplink", "method", &value_keyword, "PUT", UPLINK(method), WORDS("PUT", "POST") },
	{ "uplink", "auth", &value_keyword, "auto", UPLINK(auth), WORDS("auto", "digest") },
	{ "uplink", "form_field", &value_text, UPLINK(form_field), .max = 128 },
	{ "uplink", "header", &value_header, UPLINK(headers) },
	{ "uplink", "header_file", &value_header_file, UPLINK(headers) },
	{ "uplink", "region", &value_s3_region, "us-east-1", UPLINK(region), .max = 64 },
	{ "uplink", "tls", &value_switch, "no", UPLINK(tls) },
	{ "uplink", "rename", &value_switch, "yes", UPLINK(rename) },
	{ "uplink", "key_file", &value_readable_path, UPLINK(key_file) },
	{ "uplink", "known_hosts", &value_path, "/etc/ssh/ssh_known_hosts", UPLINK(known_hosts) },
	{ "uplink", "command", &value_command, UPLINK(command), .max = COMMAND_MAX },
	{ 0 },
};

static const char *const type_names[] = { TYPE_NAMES };

#define FOR(type) (1U << UPLINK_##type)
#define FOR_WEB (FOR(HTTP) | FOR(WEBDAV) | FOR(S3) | FOR(PRUSA))

/* A key that is silently ignored, such as tls, would let its user believe that it works. */
static void check_unused_keys(struct loader *loader, const struct uplink_settings *uplink)
{
	const struct {
		const void *field;
		unsigned types;
	} uses[] = {
		{ &uplink->url, ~FOR(COMMAND) },
		{ &uplink->stall_timeout, ~FOR(COMMAND) },
		{ &uplink->shrink_to, ~FOR(COMMAND) },
		{ &uplink->credentials.user, ~FOR(PRUSA) },
		{ &uplink->credentials.token, FOR(HTTP) | FOR(WEBDAV) | FOR(PRUSA) | FOR(COMMAND) },
		{ &uplink->credentials.ca_file, FOR_WEB | FOR(FTP) },
		{ &uplink->method, FOR(HTTP) },
		{ &uplink->auth, FOR(HTTP) | FOR(WEBDAV) },
		{ &uplink->form_field, FOR(HTTP) },
		{ &uplink->headers, FOR_WEB },
		{ &uplink->region, FOR(S3) },
		{ &uplink->tls, FOR(FTP) },
		{ &uplink->rename, FOR(WEBDAV) | FOR(FTP) | FOR(SFTP) },
		{ &uplink->key_file, FOR(SFTP) },
		{ &uplink->known_hosts, FOR(SFTP) },
		{ &uplink->command, FOR(COMMAND) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++) {
		const struct origin *origin = origin_find(&loader->config->origins, uses[i].field);

		if (!(uses[i].types & 1U << uplink->type) &&
		    loader_point_at(loader, uses[i].field) &&
		    !names_match(origin->text, origin->key->fallback ?: ""))
			loader_mistake(loader, "%s: it has no meaning where type = %s; remove it",
				       origin->key->name, type_names[uplink->type]);
	}
}

/* Unless its field has been set, sets a key as if it stood beside the type. */
static void preset(struct loader *loader, struct uplink_settings *uplink, const void *field,
		   const char *key, const char *value)
{
	if (loader_point_at(loader, field))
		return;
	loader_point_at(loader, &uplink->type);
	loader->section = UPLINK_SECTION;
	loader->skipping = false;
	loader->target = uplink;
	loader_key(loader, key, value, CUT_NOTHING);
}

static void apply_prusa_keys(struct loader *loader, struct uplink_settings *uplink)
{
	preset(loader, uplink, &uplink->url, "url", PRUSA_URL);
	preset(loader, uplink, &uplink->min_interval, "min_interval", "10s");
	preset(loader, uplink, &uplink->shrink_to, "shrink_to", "1MB");
	preset(loader, uplink, &uplink->mode, "mode", "latest");
	if (loader_point_at(loader, &uplink->mode) && uplink->mode != MODE_LATEST)
		loader_mistake(loader, "mode: Prusa Connect is no archive; remove this");
	uplink->mode = MODE_LATEST;
}

static void apply_implied_keys(struct loader *loader, struct uplink_settings *uplink)
{
	if (uplink->type == UPLINK_AUTO)
		uplink->type = uplink->url	 ? template_type(uplink->url)
			       : uplink->command ? UPLINK_COMMAND
						 : UPLINK_HTTP;
	if (uplink->type == UPLINK_PRUSA)
		apply_prusa_keys(loader, uplink);
	if (uplink->form_field && !loader_point_at(loader, &uplink->method))
		uplink->method = METHOD_POST;
	/* The socket's folder is camd's own, and under systemd it is in RAM. */
	text_format(uplink->copy_folder, sizeof(uplink->copy_folder), "%s.%s.copy",
		    loader->config->socket ?: "", uplink->name);
	uplink->tls |= uplink->url && url_has_scheme(uplink->url, "ftps");
}

/* Names what the uplink's type needs and lacks, or gives NULL. */
static const char *find_missing(const struct uplink_settings *uplink)
{
	const struct credentials *credentials = &uplink->credentials;

	if (uplink->type == UPLINK_COMMAND)
		return uplink->command ? NULL : "a command";
	if (uplink->type == UPLINK_PRUSA)
		return credentials->token ? NULL : "the camera's token from Prusa Connect";
	if (!uplink->url)
		return "a url, such as https://HOST/FOLDER/";
	if (uplink->type == UPLINK_S3 && !(credentials->user && credentials->password))
		return "the access key as user, and the secret key as password";

	bool url_has_user = memchr(uplink->url, '@', (size_t)(url_path(uplink->url) - uplink->url));
	if (uplink->type == UPLINK_SFTP && !url_has_user &&
	    !(credentials->user && (credentials->password || uplink->key_file)))
		return "a user, and a key_file or a password";
	return NULL;
}

static void check_required_keys(struct loader *loader, const struct uplink_settings *uplink)
{
	const char *missing = find_missing(uplink);

	loader_point_at(loader, uplink->name);
	if (missing)
		loader_mistake(loader, "[uplink %s] needs %s", uplink->name, missing);
	else
		loader_check_credentials(loader, &uplink->credentials);

	loader_point_at(loader, &uplink->shrink_to);
	if (uplink->shrink_to > 0 && uplink->shrink_to < SHRINK_MIN)
		loader_mistake(loader, "shrink_to: no picture is that small; write a size such as "
				       "500kB");
	loader_point_at(loader, &uplink->keeps);
	if (uplink->keeps == KEEPS_YES && uplink->mode == MODE_LATEST)
		loader_mistake(loader,
			       "keeps: a latest uplink is not sent every picture, so it is no "
			       "archive; remove this, or set mode = archive");
	loader_point_at(loader, &uplink->order);
	if (uplink->order == ORDER_SPREAD && uplink->mode == MODE_LATEST)
		loader_mistake(loader, "order: a latest uplink has no backlog; remove this, or set "
				       "mode = archive");
	loader_point_at(loader, &uplink->per_event);
	if (uplink->per_event != PER_EVENT_ALL && uplink->unwanted & MOTION_BIT)
		loader_mistake(loader, "per_event: this uplink gets no motion pictures; remove "
				       "this, or add motion to only");
	loader_point_at(loader, &uplink->credentials.ca_file);
	if (uplink->type == UPLINK_FTP && uplink->credentials.ca_file && !uplink->tls)
		loader_mistake(loader, "ca_file: this would be FTP without TLS; add tls = yes");
}

static void check_naming(struct loader *loader, const struct uplink_settings *uplink)
{
	if (uplink_files_pictures(uplink) && template_naming(uplink->url) == NAMING_REPEATS)
		loader_mistake(loader,
			       "url: pictures would overwrite each other there; end it with /, put "
			       "{file} in it, or set mode = latest");
}

/* For the protocols in which the path is a file's, and is used in more than the request. */
static int check_path(struct loader *loader, const struct uplink_settings *uplink)
{
	CLEANUP(freep) char *url = NULL;
	CLEANUP(freep) char *decoded = NULL;

	TRY(template_sample(uplink->url, &url));
	const char *path = url_path(url);
	int r = url_get(url, URL_FILE_PATH, &decoded);

	if (strchr(path, '?'))
		loader_mistake(loader, "url: it may have no query; write a ? in a name as %%3F");
	/* Versions of libcurl differ in how they sign a key with other characters. */
	else if (uplink->type == UPLINK_S3 &&
		 (path[strspn(path, LOWER UPPER DIGITS "._/-")] || strstr(path, "//")))
		loader_mistake(loader, "url: an S3 key may have only letters, digits, . _ - and "
				       "single slashes");
	else if (r == -EINVAL || strcasestr(strrchr(path, '/'), "%2F"))
		loader_mistake(loader, "url: no file's name has a control character or a slash");
	return r == -EINVAL ? 0 : r;
}

static void check_url(struct loader *loader, const struct uplink_settings *uplink)
{
	enum uplink_type scheme = template_type(uplink->url);
	bool is_over_http = FOR_WEB & 1U << uplink->type;

	loader_point_at(loader, &uplink->url);
	if (scheme != uplink->type && !(scheme == UPLINK_HTTP && is_over_http)) {
		loader_mistake(loader, "url: where type = %s, it must begin with %s://",
			       type_names[uplink->type],
			       is_over_http ? "https" : type_names[uplink->type]);
		return;
	}
	check_naming(loader, uplink);
	if (uplink->type != UPLINK_HTTP && uplink->type != UPLINK_PRUSA)
		loader->out_of_memory |= check_path(loader, uplink) < 0;
}

void loader_check_uplink(struct loader *loader, struct uplink_settings *uplink, bool all_parsed)
{
	apply_implied_keys(loader, uplink);
	/* After a mistake, a key that seems to be missing is most likely on the mistaken line. */
	if (all_parsed) {
		check_unused_keys(loader, uplink);
		check_required_keys(loader, uplink);
		uplink->calendar.location = loader->config->schedule.calendar.location;
		loader_check_calendar(loader, &uplink->calendar);
	}
	if (uplink->url && uplink->type != UPLINK_COMMAND)
		check_url(loader, uplink);
}
