AC_PREREQ([2.71])
AC_INIT([camd], [0.2.0])
AC_CONFIG_SRCDIR([src/task/task.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([buildinfo.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
PKG_PROG_PKG_CONFIG

dnl A system-wide camd is configured in /etc, unless --sysconfdir says otherwise.
AS_IF([test "$sysconfdir" = '${prefix}/etc'],
      [AS_CASE([$prefix], [NONE|/usr|/usr/local], [sysconfdir=/etc])])

dnl Libraries

AC_CHECK_HEADER([ev.h], [], [AC_MSG_ERROR([libev is missing (Debian: libev-dev)])])
AC_CHECK_LIB([ev], [ev_run], [AC_SUBST([EV_LIBS], [-lev])],
             [AC_MSG_ERROR([libev is missing (Debian: libev-dev)])])

AC_ARG_ENABLE([camd], [AS_HELP_STRING([--disable-camd], [build only libevtask, which needs only libev])],
              [], [enable_camd=yes])
AM_CONDITIONAL([CAMD], [test "$enable_camd" != no])
AS_IF([test "$enable_camd" = no], [with_freetype=no with_png=no with_microhttpd=no with_mosquitto=no], [
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.14])
PKG_CHECK_MODULES([DAEMON], [libcurl >= 7.87 libjpeg libexif >= 0.6.23 sqlite3 >= 3.37
                             libgpiod >= 1.6 libcrypto libssl >= 3])

gpiod_version=$($PKG_CONFIG --modversion libgpiod)])
AM_CONDITIONAL([GPIOD_2], [test "${gpiod_version%%.*}" = 2])

dnl Captions

AC_ARG_WITH([freetype],
            [AS_HELP_STRING([--without-freetype], [build without captions, FreeType and Raqm])])
AC_ARG_WITH([font], [AS_HELP_STRING([--with-font=FILE], [the default font for captions])],
            [], [with_font=/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf])
AC_DEFINE_UNQUOTED([DEFAULT_FONT], ["$with_font"], [The default font for captions.])
captions="no (needs FreeType and Raqm)"
AS_IF([test "$with_freetype" != no],
      [PKG_CHECK_MODULES([RAQM], [freetype2 raqm >= 0.7], [captions="yes, in $with_font"],
                         [AS_IF([test "$with_freetype" = yes],
                                [AC_MSG_ERROR([FreeType or Raqm is missing (Debian: libraqm-dev)])])])])
AS_IF([test -n "$RAQM_LIBS"], [AC_DEFINE([HAVE_CAPTIONS], [1], [Captions are built.])])
AM_CONDITIONAL([CAPTIONS], [test -n "$RAQM_LIBS"])

dnl Logos, the web page and MQTT

dnl CAMD_OPTIONAL(option, VARIABLE, module, feature, Debian's package)
AC_DEFUN([CAMD_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $4])])
have_$1="no (needs $5)"
AS_IF([test "$with_$1" != no],
      [PKG_CHECK_MODULES([$2], [$3], [have_$1=yes],
                         [AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([$3 is missing (Debian: $5)])])])])
AS_IF([test "$have_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Built with $4.])])
AM_CONDITIONAL([HAVE_$2], [test "$have_$1" = yes])])

CAMD_OPTIONAL([png], [PNG], [libpng >= 1.6], [logos], [libpng-dev])
CAMD_OPTIONAL([microhttpd], [MHD], [libmicrohttpd >= 0.9.75], [the web page and metrics],
              [libmicrohttpd-dev])
CAMD_OPTIONAL([mosquitto], [MOSQUITTO], [libmosquitto >= 2.0], [MQTT],
              [libmosquitto-dev])

dnl The context switch

AC_ARG_ENABLE([ucontext],
              [AS_HELP_STRING([--enable-ucontext],
                              [switch tasks with ucontext even where there is assembly])])
dnl The compiler is asked, not $host: a board often runs 32-bit programs on a 64-bit kernel.
AC_DEFUN([CAMD_IF_TARGET], [AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !($1)
#error
#endif
int unused;
]])], [$2])])
AC_MSG_CHECKING([how to switch between tasks])
switch=ucontext
CAMD_IF_TARGET([defined(__x86_64__) && defined(__LP64__)], [switch=x86_64])
CAMD_IF_TARGET([defined(__aarch64__) && defined(__LP64__)], [switch=aarch64])
CAMD_IF_TARGET([defined(__arm__) && defined(__ARM_ARCH_ISA_ARM) && __ARM_ARCH >= 5], [switch=arm])
dnl Only the C library can switch a shadow stack too.
CAMD_IF_TARGET([(__CET__ & 2) || defined(__ARM_FEATURE_GCS_DEFAULT)], [switch=ucontext])
AS_IF([test "$enable_ucontext" = yes], [switch=ucontext])
AC_MSG_RESULT([$switch])
AM_CONDITIONAL([SWITCH_X86_64], [test "$switch" = x86_64])
AM_CONDITIONAL([SWITCH_AARCH64], [test "$switch" = aarch64])
AM_CONDITIONAL([SWITCH_ARM], [test "$switch" = arm])
AM_CONDITIONAL([SWITCH_UCONTEXT], [test "$switch" = ucontext])

dnl With this header, valgrind is told where the stacks of tasks are.
AC_CHECK_HEADERS([valgrind/valgrind.h])

dnl Checks for developers

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_FLAGS], [-Werror])])

AC_ARG_WITH([sanitizers],
            [AS_HELP_STRING([--with-sanitizers=LIST], [build with -fsanitize=LIST])],
            [], [with_sanitizers=no])
AS_IF([test "$with_sanitizers" != no],
      [AC_SUBST([SANITIZER_FLAGS],
                ["-fsanitize=$with_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

dnl Tests and the manual

PKG_CHECK_MODULES([CMOCKA], [cmocka], [unit_tests=yes], [unit_tests="no (needs cmocka)"])
dnl The tests' fake clock is a 64-bit atomic, for which ARMv6 has no instructions.
AC_CHECK_LIB([atomic], [__atomic_load_8], [CMOCKA_LIBS="$CMOCKA_LIBS -latomic"])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$unit_tests" = yes])

AC_PATH_PROG([PYTHON], [python3])
AS_IF([test -n "$PYTHON"], [e2e_tests=yes], [e2e_tests="no (needs python3)"])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$PYTHON"])

AC_PATH_PROG([LOWDOWN], [lowdown])
AS_IF([test -n "$LOWDOWN"], [man_pages=yes], [man_pages="no (needs lowdown)"])
AM_CONDITIONAL([HAVE_LOWDOWN], [test -n "$LOWDOWN"])

AC_CONFIG_FILES([Makefile evtask.pc:src/task/evtask.pc.in])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING

  camd itself       $enable_camd
  prefix            $prefix
  configuration     $(eval echo "$sysconfdir")/camd/camd.conf
  compiler          $CC $CFLAGS
  context switch    $switch
  libgpiod          $gpiod_version
  captions          $captions
  logos             $have_png
  web and metrics   $have_microhttpd
  MQTT              $have_mosquitto
  sanitizers        $with_sanitizers
  unit tests        $unit_tests
  end-to-end tests  $e2e_tests
  man pages         $man_pages
"])
