/* Films. A script in the scratch folder stands in for ffmpeg. */
#include "../unit/support/scratch.h"
#include "caller.h"
#include "run.h"
#include "scenarios.h"
#include "server.h"

static void take_series(void)
{
	EXPECT(call("series", "'action':'start','series':'a'") == DONE);
	for (int i = 0; i < 3; i++)
		EXPECT(call("commit", "") == DONE);
}

static void prepare(void)
{
	install_ffmpeg();
	warm_up();
}

static void film_of_series(void)
{
	char settings[256];

	prepare();
	text_format(settings, sizeof(settings),
		    "[film a]\nevery = series\nuplinks = aside\nfps = 2\nlength = 1s\n"
		    "[uplink aside]\nurl = http://127.0.0.1:%u/aside/\nmethod = POST\nonly = film",
		    server_port());
	scratch_write(RUN_DROP_IN, settings);
	EXPECT(call("reload", "") == DONE);
	take_series();
	fault_arm();
	EXPECT(call("series", "'action':'stop'") == DONE);
	EXPECT(EVENTUALLY(server_aside_count() == 1));
	EXPECT(call("list", "'films':true") == DONE);
}

/* The series has the id 2, its pictures the next three, and the film 6. */
static void film_on_request(void)
{
	prepare();
	take_series();
	fault_arm();
	EXPECT(call("film", "'series':'a','style':{'width':'16'}") == DONE);
	EXPECT(call("get", "'id':6") == DONE);
	EXPECT(call("delete", "'ids':[6]") == DONE);
}

const struct scenario film_scenarios[] = {
	{ "film", .script = film_of_series },
	{ "film-on-request", .script = film_on_request },
	{ 0 },
};
