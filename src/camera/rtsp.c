/* An RTSP camera, through ffmpeg. Other users can see a program's arguments, so ffmpeg gets the URL
 * with its login on standard input, as a playlist of one entry. */
#include <inttypes.h>

#include "camera/program.h"
#include "net/url.h"

/* ffmpeg cuts USER:PASSWORD at this length, as it is written in the URL. */
#define LOGIN_MAX 127

/* ffmpeg starts at once, with no guess at the frame rate, and asks for no sound. */
#define PLAYLIST                             \
	"ffconcat version 1.0\n"             \
	"file '%s'\n"                        \
	"option rtsp_transport tcp\n"        \
	"option allowed_media_types video\n" \
	"option fpsprobesize 0\n"            \
	"option analyzeduration 1\n"

/* Passes one frame in each period. Those before the first key frame are grey in part. Those that
 * are over a second later than any before have waited for a board that cannot keep up: it is spared
 * their encoding, and if it still lags, the stream stalls and is joined afresh. The camera's
 * clock may be slow by a thousandth without that adding up to a lag. Last, the colours of
 * HD video become those of JPEG. */
#define FILTER                                                                              \
	"select='st(0,time(0)-t*1.001);st(1,if(n,min(ld(0),ld(1)),ld(0)));st(2,ld(2)+key);" \
	"gt(ld(2),0)*lt(ld(0)-ld(1),1)*"                                                    \
	"not(eq(floor(t*1000/%" PRId64 "),floor(prev_selected_t*1000/%" PRId64 ")))',"      \
	"scale=out_color_matrix=bt601:out_range=pc"

/* The camera's encoder, the network and the decoder each hold a frame back. */
#define LAG 3
#define FRAME_AGE SECOND

static char *append_escaped(char *end, const char *text, size_t size, const char *special)
{
	for (const unsigned char *c = (const unsigned char *)text; size-- > 0; c++)
		if (*c <= ' ' || strchr(special, *c))
			end += sprintf(end, "%%%02X", *c);
		else
			*end++ = (char)*c;
	*end = '\0';
	return end;
}

/* The keys replace a login in the URL. The caller frees *ret. */
static int url_with_login(const struct camera_settings *settings, char **ret, struct error *error)
{
	const char *user = settings->credentials.user;
	const char *password = settings->credentials.password ?: "";
	const char *login = strstr(settings->source, "://") + strlen("://");
	const char *sign = memrchr(login, '@', (size_t)(url_path(settings->source) - login));
	const char *host = sign ? sign + 1 : login;

	*ret = malloc(3 * (strlen(settings->source) + strlen(user ?: "") + strlen(password) + 1));
	if (!*ret)
		return -ENOMEM;
	char *start =
		stpcpy(*ret, url_has_scheme(settings->source, "rtsps") ? "rtsps://" : "rtsp://");
	char *end = start;
	if (user) {
		end = stpcpy(append_escaped(end, user, strlen(user), "%@/?#':"), ":");
		end = append_escaped(end, password, strlen(password), "%@/?#'");
	} else if (sign) {
		end = append_escaped(end, login, (size_t)(sign - login), "@'");
	}
	if (end - start > LOGIN_MAX)
		return FAIL(
			error, -E2BIG,
			"ffmpeg takes a user and password of %d bytes in all. Choose shorter ones.",
			LOGIN_MAX - 1);
	append_escaped(end > start ? stpcpy(end, "@") : end, host, strlen(host), "'");
	return 0;
}

/* From libjpeg's quality to the quantizer that gives about the same tables. */
static int quantizer_for(int quality)
{
	int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;

	return MIN(MAX(percent / 8, 2), 31);
}

/* ffmpeg's last line ends with the cause. */
static int explain(const struct source *source, int r, struct error *error)
{
	const char *said = source->last_stderr.text;

	if (r == -ENOENT)
		return FAIL(error, r, RTSP_NEEDS_FFMPEG);
	if (r != -ECHILD)
		return r;
	if (strstr(said, "401 Unauthorized"))
		return FAIL(error, -EPROTO,
			    "401 Unauthorized. Check user and password in [camera].");
	if (strstr(said, "403 Forbidden"))
		return FAIL(error, -EPROTO, "403 Forbidden. Check what this account may do there.");
	if (strstr(said, "404 Not Found") || strstr(said, "400 Bad Request"))
		return FAIL(error, -EPROTO, "it has no stream at that path. Check the URL.");
	if (strstr(said, "Connection refused"))
		return FAIL(
			error, -ECONNREFUSED,
			"cannot connect: Connection refused. Check the URL, and that the camera "
			"has RTSP turned on.");
	return r;
}

/* Without `ret`, this is the stream. */
static int rtsp_grab(struct source *source, struct image *ret, struct error *error)
{
	msec_t period = ret ? SECOND : stream_fix_period(source);
	CLEANUP(freep) char *url = NULL;
	char quantizer[16];
	char filter[320];

	TRY(url_with_login(source->settings, &url, error));
	CLEANUP(freep) char *playlist = text_new(PLAYLIST, url);
	if (!playlist)
		return -ENOMEM;
	text_format(quantizer, sizeof(quantizer), "%d", quantizer_for(source->settings->quality));
	text_format(filter, sizeof(filter), FILTER, period, period);

	/* Threads that work on whole frames would each hold one back. */
	/* clang-format off */
	const char *arguments[] = {
		"ffmpeg", "-nostdin", "-v", "error",
		"-f", "concat", "-safe", "0", "-protocol_whitelist", "pipe,rtsp,rtsps,rtp,tcp,tls",
		"-fpsprobesize", "0", "-analyzeduration", "1", "-thread_type", "slice",
		"-i", "pipe:0",
		"-vf", filter, "-fps_mode", "passthrough", "-pix_fmt", "yuvj420p",
		"-q:v", quantizer, "-huffman", "default", "-thread_type", "slice",
		"-f", "mjpeg", "-flush_packets", "1", "pipe:1", NULL,
	};
	/* clang-format on */
	struct program program = {
		{ "ffmpeg", arguments, .secret = source->settings->credentials.password,
		  .has_input = true },
		playlist,
		.lag = LAG,
		.max_age = FRAME_AGE,
	};
	return explain(source,
		       ret ? program_grab(source, &program, ret, error)
			   : program_stream(source, &program, error),
		       error);
}

static int rtsp_stream(struct source *source, struct error *error)
{
	return rtsp_grab(source, NULL, error);
}

static int rtsp_open(struct source *source)
{
	text_copy(source->name, sizeof(source->name), url_public(source->settings->source).text);
	return 0;
}

const struct source_type rtsp_source = {
	.size = sizeof(struct source),
	.open = rtsp_open,
	.is_on_network = true,
	.grab = rtsp_grab,
	.stream = rtsp_stream,
};
