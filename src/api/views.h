/* The methods' answers as JSON. The caller owns each view, which is NULL if memory ran out. No
 * function waits. `directory` is the store's directory. */
#pragma once

#include "jobs/commit.h"
#include "protocol/rpc.h"
#include "status/doctor.h"
#include "store/films.h"

/* Takes over `value`. Either argument may be NULL, which gives -ENOMEM. */
MUST_CHECK int view_append(json_t *array, json_t *value);

json_t *view_date(struct date date);
json_t *view_time(msec_t time); /* in the present time zone */
json_t *view_names(const char *const *names, size_t count);
json_t *view_zones(const char *list); /* see struct zone_list */

/* These give null for a value that is not set: 0, FOREVER as a time, NULL or an empty text. */
json_t *view_time_or_null(msec_t time);
json_t *view_number_or_null(int64_t number);
json_t *view_text_or_null(const char *text);

json_t *view_picture(const char *directory, const struct picture *picture);
json_t *view_page(const char *directory, const struct page *page);
json_t *view_film(const char *directory, const struct film *film);
json_t *view_film_page(const char *directory, const struct film_page *page);
json_t *view_series(const struct series *series); /* null for NULL */
json_t *view_outcome(const char *directory, const char *task, const struct commit_outcome *outcome);
json_t *view_event(const char *directory, const struct event *event);
json_t *view_tasks(struct supervisor *supervisor);
json_t *view_finding(const struct finding *finding);
json_t *view_ending(const struct ending *ending);

/* For a reload that was applied, and for one that was refused. */
json_t *view_reloaded(const struct reloaded *reloaded);
json_t *view_mistakes(const struct reloaded *reloaded);

/* status-view.c */
json_t *view_status(const struct health *health);
json_t *view_profile(const struct profiles *profiles, const struct profile_choice *choice);
json_t *view_power(const struct status *status);
json_t *view_film_progress(const struct film_progress *progress);
json_t *view_film_request(const struct film_request_figures *request);
