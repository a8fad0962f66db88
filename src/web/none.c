/* For a build without libmicrohttpd, whose configuration refuses to switch the web page on. */
#include "supervise/job.h"
#include "web/web.h"

const struct job_type web_job = { 0 };
