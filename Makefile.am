evtask_include = -I$(srcdir)/src/task/include
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSYSCONFDIR='"$(sysconfdir)"' \
	-I$(srcdir)/src $(evtask_include) \
	$(JANSSON_CFLAGS) $(DAEMON_CFLAGS) $(RAQM_CFLAGS) $(PNG_CFLAGS) $(MHD_CFLAGS) \
	$(MOSQUITTO_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fstack-protector-strong -ftree-vectorize \
	$(SANITIZER_FLAGS) $(WERROR_FLAGS) \
	-Wall -Wextra -Wconversion -Wformat=2 -Wmissing-prototypes -Wshadow -Wstrict-prototypes \
	-Wundef -Wvla -Wwrite-strings
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

EXTRA_DIST = LICENSE README.md bootstrap src/README.md
CLEANFILES =

# Each part adds its own pages, and its own steps for after an installation or a removal.
manual =
install_data_hooks =
uninstall_hooks =

install-data-hook:
	$(MAKE) $(AM_MAKEFLAGS) $(install_data_hooks)
uninstall-hook:
	$(MAKE) $(AM_MAKEFLAGS) $(uninstall_hooks)

# The manual

EXTRA_DIST += $(manual:=.md)
CLEANFILES += $(manual)

if HAVE_LOWDOWN
man_MANS = $(manual)
endif

# The first line tells man that there are tables.
man/%: man/%.md
	$(AM_V_GEN)$(MKDIR_P) man && $(LOWDOWN) -s -Tman --out-no-smarty -o $@ $< && \
		$(SED) -i "1s/^\.\(..\) /'\1 t /" $@

include src/task/sources.am

TEST_EXTENSIONS = .py .sh

# All the rest is camd.
if CAMD

dist_doc_DATA = CHANGELOG.md
manual += man/camd.conf.5 man/camd.8 man/camd-cameras.7 man/camd-hooks.7 man/camd-light.7 \
	man/camd-motion.7 man/camd-profiles.7 man/camd-remote.7 man/camd-store.7

# Libraries. Each needs only those before it, and camctl only the first.

noinst_LIBRARIES = libbase.a libcamd.a

libbase_a_SOURCES = \
	src/base/backoff.c src/base/backoff.h \
	src/base/blob.c src/base/blob.h \
	src/base/child.c src/base/child.h \
	src/base/cleanup.h \
	src/base/clock.c src/base/clock.h \
	src/base/clock-watch.c src/base/clock-watch.h \
	src/base/error.c src/base/error.h \
	src/base/io.c src/base/io.h \
	src/base/last-line.c src/base/last-line.h \
	src/base/list.h \
	src/base/log.c src/base/log.h \
	src/base/macros.h \
	src/base/moment.c src/base/moment.h \
	src/base/path.c src/base/path.h \
	src/base/percent.c src/base/percent.h \
	src/base/priority.c src/base/priority.h \
	src/base/problem.c src/base/problem.h \
	src/base/process.c src/base/process.h \
	src/base/refcount.h \
	src/base/tasks.c src/base/tasks.h \
	src/base/text.c src/base/text.h \
	src/base/timed-read.c src/base/timed-read.h \
	src/base/token.c src/base/token.h \
	src/base/units.c src/base/units.h \
	src/base/utf8.h \
	src/base/wall-clock.h \
	src/protocol/lines.c src/protocol/lines.h \
	src/protocol/places.c src/protocol/places.h \
	src/protocol/rpc.c src/protocol/rpc.h

libcamd_a_SOURCES = \
	src/schedule/agenda.c src/schedule/agenda.h \
	src/schedule/calendar.c src/schedule/calendar.h \
	src/schedule/parse.c src/schedule/parse.h \
	src/schedule/period.c src/schedule/period.h \
	src/schedule/plan.c src/schedule/plan.h \
	src/schedule/profile.c src/schedule/profile.h \
	src/schedule/schedule.c src/schedule/schedule.h \
	src/schedule/sun.c src/schedule/sun.h \
	src/schedule/waking.c src/schedule/waking.h \
	src/store/item.h \
	src/supervise/internal.h \
	src/supervise/job.c src/supervise/job.h \
	src/supervise/reload.c src/supervise/reload.h \
	src/supervise/stop.h \
	src/supervise/supervisor.c src/supervise/supervisor.h \
	src/supervise/tasks.c \
	src/status/doctor.c src/status/doctor.h \
	src/status/events.c src/status/events.h \
	src/status/figures.h \
	src/status/films.h \
	src/status/handles.h \
	src/status/health.c src/status/health.h \
	src/status/heartbeat.c src/status/heartbeat.h \
	src/status/hooks.c src/status/hooks.h \
	src/status/traffic.c src/status/traffic.h \
	src/jobs/button.c src/jobs/button.h \
	src/jobs/commit.c src/jobs/commit.h \
	src/jobs/film.c src/jobs/film.h \
	src/jobs/film-maker.c src/jobs/film-maker.h \
	src/jobs/film-selection.c src/jobs/film-selection.h \
	src/jobs/hook.c src/jobs/hook.h \
	src/jobs/hook-facts.c src/jobs/hook-facts.h \
	src/jobs/hook-internal.h \
	src/jobs/hooks.c \
	src/jobs/import.c src/jobs/import.h \
	src/jobs/heartbeat.c src/jobs/heartbeat.h \
	src/jobs/heartbeat-verdict.c src/jobs/heartbeat-verdict.h \
	src/jobs/led.c src/jobs/led.h \
	src/jobs/motion.c src/jobs/motion.h \
	src/jobs/pipeline.c src/jobs/pipeline.h \
	src/jobs/power.c src/jobs/power.h \
	src/jobs/power-demands.c src/jobs/power-demands.h \
	src/jobs/profile.c src/jobs/profile.h \
	src/jobs/recorder.c src/jobs/recorder.h \
	src/jobs/series.c src/jobs/series.h \
	src/jobs/snap.c src/jobs/snap.h \
	src/jobs/snapshot.c src/jobs/snapshot.h \
	src/daemon/daemon.c src/daemon/daemon.h \
	src/daemon/jobs.c \
	src/daemon/notify.c src/daemon/notify.h \
	src/daemon/parts.c src/daemon/parts.h \
	src/daemon/reload.c \
	src/daemon/reread.c src/daemon/reread.h \
	src/daemon/rescue.c src/daemon/rescue.h \
	src/daemon/signals.c src/daemon/signals.h \
	src/daemon/summary.c src/daemon/summary.h

include src/image/sources.am
include src/camera/sources.am
include src/capture/sources.am
include src/gpio/sources.am
include src/look/sources.am
include src/film/sources.am
include src/net/sources.am
include src/budget/sources.am
include src/power/sources.am
include src/store/sources.am
include src/uplink/sources.am
include src/api/sources.am
include src/control/sources.am
include src/web/sources.am
include src/mqtt/sources.am
include src/config/sources.am

task_libs = libbase.a libevtask.a $(EV_LIBS)
camd_libs = libcamd.a $(task_libs) $(DAEMON_LIBS) $(RAQM_LIBS) $(MHD_LIBS) $(MOSQUITTO_LIBS) \
	$(PNG_LIBS) $(JANSSON_LIBS) -lm

# Programs

bin_PROGRAMS = camd camctl

camd_SOURCES = src/daemon/check.c src/daemon/check.h src/daemon/main.c \
	src/daemon/replay.c src/daemon/replay.h
camd_LDADD = $(camd_libs)

include cli/sources.am
include systemd/install.am

# Tests

PY_LOG_COMPILER = $(PYTHON)
AM_PY_LOG_FLAGS = -B

check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =

# The cmocka programs, which check-valgrind and check-cross run too.
unit_tests =

# Tests begin in this order: the longest, then those that mostly wait, and last the short ones that
# fill what time is left on each processor.
include tests/sweep/tests.am
include tests/e2e/tests.am
include tests/servers/tests.am
include tests/package/tests.am
include tests/web/tests.am
include tests/vm/tests.am
include tests/bench/tests.am
include tests/bench/peers.am
include tests/soak/tests.am
include tests/unit/store.am
include tests/runtime/tests.am
include tests/unit/tests.am
include tests/unit/daemon.am
include tests/unit/camctl.am
include tests/unit/film.am
include tests/fuzz/tests.am
include tests/mqtt/tests.am

# Without this, make would start all the scripts while it still checks that the compiled tests are
# up to date.
$(TEST_LOGS): camd$(EXEEXT) camctl$(EXEEXT)

endif
