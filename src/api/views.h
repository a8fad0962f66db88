/* The service's answers as JSON. The caller owns each, and gets NULL if memory ran out. */
#pragma once

#include "protocol/rpc.h"
#include "service/doctor.h"
#include "service/notices.h"
#include "service/reload.h"
#include "service/service.h"

json_t *view_status(struct service *service);
json_t *view_tasks(struct service *service);
json_t *view_picture(const struct service *service, const struct picture *picture);
json_t *view_outcome(const struct service *service, const char *task,
		     const struct commit_outcome *outcome);
json_t *view_page(const struct service *service, const struct page *page);
json_t *view_tally(const struct tally *tally, const char *verb);
json_t *view_ending(const struct ending *ending);
json_t *view_names(const char *const *names, size_t count);
json_t *view_finding(const struct finding *finding);
json_t *view_notice(const struct service *service, const struct notice *notice);

/* For a reload that was applied, and for one that was refused. */
json_t *view_reloaded(const struct reloaded *reloaded);
json_t *view_mistakes(const struct reloaded *reloaded);
