#include "store/review.h"

#include "store/accounts.h"
#include "store/index.h"

#define WITHDRAWS "(SELECT review_withdraws FROM totals)"

/* Whether an uplink that keeps was owed the picture, and no longer is. */
#define IS_KEPT                                                                             \
	"EXISTS (SELECT * FROM uplinks WHERE configured AND keeps AND NOT latest_only"      \
	" AND NOT " PARTIAL " AND pictures.id >= first AND NOT EXISTS (SELECT * FROM debts" \
	" WHERE picture = pictures.id AND uplink = uplinks.id))"

int review_begin(struct sql *sql, bool withdraws)
{
	return sql_run(
		sql, "UPDATE totals SET review_after = 0, review_withdraws = review_withdraws OR ?",
		VALUES(sql_int(withdraws)));
}

static int review_batch(struct sql *sql, const struct totals *totals)
{
	int64_t until = totals->review_after;

	TRY(index_advance(sql, &until, totals->highest_id));
	const struct sql_value *batch = VALUES(sql_int(totals->review_after), sql_int(until));
	TRY(sql_run(sql,
		    "UPDATE pictures SET archived = NOT archived WHERE id > ? AND id <= ?"
		    " AND iif(archived, " WITHDRAWS " AND NOT " IS_KEPT ", " IS_KEPT ")",
		    batch));
	TRY(sql_run(sql, "UPDATE missing SET archived = 0 WHERE id > ? AND id <= ? AND " WITHDRAWS,
		    batch));

	bool has_more = until < totals->highest_id;
	TRY(sql_run(sql,
		    "UPDATE totals SET review_after = iif(?1, ?2, -1),"
		    " review_withdraws = review_withdraws AND ?1",
		    VALUES(sql_int(has_more), sql_int(until))));
	return has_more;
}

int review_step(struct sql *sql)
{
	struct totals totals;

	TRY(index_read_totals(sql, &totals));
	if (totals.review_after < 0)
		return 0;
	return SQL_TRANSACTION(sql, SQL_LAZY, review_batch(sql, &totals));
}
