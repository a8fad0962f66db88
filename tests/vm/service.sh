#!/bin/bash
# service.sh PACKAGE
# In the guest: the package from its installation to its purge, with the kernel's test camera, a
# simulated button and nginx.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/guest.sh"

watchdog_is_fed() {
	local before
	before=$(systemctl show camd -p WatchdogTimestampMonotonic)
	eventually eval "! unit_is $before"
}

camera_is_closed() {
	[[ -z $(find "/proc/$(systemctl show camd -P MainPID)/fd" -lname '/dev/video*') ]]
}

has_no_privilege() {
	local status
	status=$(<"/proc/$(systemctl show camd -P MainPID)/status")
	[[ $status == *$'CapBnd:\t0000000000000000'*$'NoNewPrivs:\t1\nSeccomp:\t2'* ]]
}

# next_version PACKAGE: prints the path of a copy with a higher version.
next_version() {
	dpkg-deb --raw-extract "$1" /run/next
	sed -i 's/^Version: .*/&+next/' /run/next/DEBIAN/control
	dpkg-deb -Znone --build /run/next /run/next.deb >/dev/null
	echo /run/next.deb
}

add_camera
add_gpio_chips
start_nginx

check "the package installs" install_package "$1"
check "it keeps the drop-ins from other users" test "$(stat -c '%a %U:%G' /etc/camd/camd.conf.d)" = '750 root:camd'
check "and has the steps for an upgrade" compgen -G '/usr/share/doc/camd/CHANGELOG.md*'
check "that leaves the camera off" unit_is ActiveState=inactive UnitFileState=disabled
printf '[uplink nginx]\nurl = http://127.0.0.1:8080/{trigger}/\n' >>/etc/camd/camd.conf
# An emulated processor can take longer than the default to encode vivid's largest picture.
configure 05-patience <<<$'[camera]\ntimeout = 1min'
check "the service starts, with little more than a URL set" systemctl enable --quiet --now camd
check "it is ready, as its own user" unit_is ActiveState=active "UID=$(id -u camd)"
check "and has no privilege" has_no_privilege
check "a picture arrives at nginx" eventually has_files 1 $uploads/schedule
check "auto has found vivid" status_has '/dev/video0 (vivid)'

pid=$(systemctl show camd -P MainPID)
configure 10-board <<-EOF
	[daemon]
	grace = 1min
	[camera]
	resolution = 640x360
	timeout = 30s
	[snapshot]
	interval = 2s
	[button]
	line = GPIO17
	debounce = 500ms
EOF
check "a reload succeeds" systemctl reload camd
check "the new settings apply" eventually status_has '"width": 640'
check "more pictures arrive" eventually has_files 4 $uploads/schedule
frame=$(camctl get latest)
check "the colours are right" shows_colour_bars "$frame"
configure 20-mistake <<<$'[snapshot]\nintervall = 5s'
check "a reload with a mistake fails" eval '! systemctl reload camd 2>/dev/null'
rm /etc/camd/camd.conf.d/20-mistake.conf
check "the same process goes on" unit_is ActiveState=active "MainPID=$pid"
check "status says why" status_has 'reload was refused'
check "the next reload succeeds" systemctl reload camd
check "it is healthy" eventually status_has '"healthy": true'

edit_unit watchdog <<<$'[Service]\nWatchdogSec=15s\nRestartSec=0'
systemctl restart camd
check "it feeds the watchdog" watchdog_is_fed
kill -STOP "$(systemctl show camd -P MainPID)"
check "the watchdog restarts a stopped process" eventually unit_is NRestarts=1 SubState=running
check "pictures go on" eventually has_files $(($(count $uploads) + 1)) $uploads

echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
check "an unplugged camera is a problem" eventually status_has 'no camera was found'
echo vivid.0 >/sys/bus/platform/drivers/vivid/bind
check "it recovers when the camera returns" eventually status_has '"healthy": true'

v4l2-ctl -c percentage_of_dropped_buffers=100
check "a snap on a stalled camera times out" eval 'camctl snap --timeout 2s; (($? == 4))'
check "a cancel does not wait for a stalled camera" camctl cancel --timeout 10s snapshot
v4l2-ctl -c percentage_of_dropped_buffers=0
check "an idle camera is switched off" eventually camera_is_closed

check "the button's line is pulled up" line_is 17 1
press 17 down up
check "a press takes a picture" eventually has_files 1 $uploads/button
camctl snap && camctl flush
check "its bounces take none" eval "! has_files 2 $uploads/button"

check "a member of the group camd may use camctl" \
	setpriv --reuid nobody --regid camd --clear-groups camctl snap -o /dev/null
check "others may not" \
	eval 'setpriv --reuid nobody --regid nogroup --clear-groups camctl status; (($? == 3))'

camctl flush
v4l2-ctl -c percentage_of_dropped_buffers=100
camctl commit --no-wait
systemctl stop --no-block camd
check "a stop waits for a commit" eventually status_has '"stopping": true'
v4l2-ctl -c percentage_of_dropped_buffers=0
check "the service stops cleanly" \
	eventually unit_is ActiveState=inactive Result=success ExecMainStatus=0 NRestarts=1
check "the commit has finished" has_files 3 $uploads/request
check "nginx has each picture, byte for byte" \
	test "$(digests /var/lib/camd/pictures)" = "$(digests $uploads)"

configure 20-mistake <<<$'[snapshot]\nintervall = 5s'
systemctl start camd 2>/dev/null || true
check "a bad configuration is not restarted" unit_is ActiveState=failed ExecMainStatus=78
rm /etc/camd/camd.conf.d/20-mistake.conf

add_mjpeg_camera "$frame"
configure 20-mjpeg <<<$'[camera]\nsource = /dev/video7'
systemctl start camd
check "an MJPEG frame passes through unchanged" is_frame "$(camctl snap)" "$frame"
systemctl stop camd
rm /etc/camd/camd.conf.d/20-mjpeg.conf

# An empty target in place of the real one, so that the guest lives to tell.
printf '[Unit]\nDefaultDependencies=no\n' >/etc/systemd/system/poweroff.target
systemctl daemon-reload
configure 20-switch <<-EOF
	[button]
	chip = pinctrl-bcm2711
	line = 4
	active = high
	press = poweroff
EOF
echo pull-up >"$header/sim_gpio4/pull"
systemctl start camd
check "a line that is active high is pulled down" eventually line_is 4 0
press 4 up down
check "the button can power the board off" eventually systemctl --quiet is-active poweroff.target
check "camd then stays stopped" eventually unit_is ActiveState=inactive ExecMainStatus=10

systemctl stop poweroff.target
configure 20-switch <<<$'[snapshot]\ninterval = 366d\n[power]\nsleep = yes\nawake_limit = 1s'
touch /boot/stay-on
systemctl start camd
check "the stay-on file keeps a board awake" eventually status_has 'the file /boot/stay-on'
camctl stay-awake 0 >/dev/null
rm /boot/stay-on
check "without it, the board powers off" eventually systemctl --quiet is-active poweroff.target
check "with its alarm set" grep -q . /sys/class/rtc/rtc0/wakealarm
systemctl stop camd poweroff.target
configure 20-switch <<<$'[snapshot]\ninterval = off'
systemctl start camd

echo secret >/etc/camd/ntfy.token
from_manual camd-recipes.7 'at the door' |
	sed 's,https://ntfy.example.org,http://127.0.0.1:8080,' | configure 30-doorbell
check "the doorbell recipe applies" systemctl reload camd
camctl snap >/dev/null
press 17 down up
check "a ring takes a picture" eventually has_files 2 $uploads/button
camctl flush
ring=$(camctl get latest)
check "the webhook gets it" cmp $uploads/door "$ring"
check "with its name and title, and nothing else comes" test "$(grep /door $requests)" = \
	"PUT /door?filename=${ring##*/} HTTP/1.1 Somebody is at the door"
rm $uploads/door

printf '[camera]\nsource = pattern\nresolution = 64x64\n' >/etc/camd/gate.conf
systemctl enable --quiet --now camd@gate
check "an instance has a socket and a store of its own" \
	grep -x '/var/lib/camd-gate/pictures/.*_gate.jpg' <(camctl -i gate snap)
check "it can be reloaded" systemctl reload camd@gate

cp /etc/camd/{gate,shed}.conf
systemctl enable --quiet --no-reload camd@shed
camctl cancel uplink
owed=$(camctl snap)
pid=$(systemctl show camd -P MainPID)
gate_pid=$(systemctl show camd@gate -P MainPID)
settings=$(digests /etc/camd)
check "the package upgrades" quiet_dpkg --install "$(next_version "$1")"
check "that restarts the service" eval "unit_is SubState=running && ! unit_is MainPID=$pid"
unit=camd@gate check "and the instance" eval "unit_is SubState=running && ! unit_is MainPID=$gate_pid"
unit=camd@shed check "but starts none that was stopped" unit_is ActiveState=inactive
check "it keeps the configuration" test "$(digests /etc/camd)" = "$settings"
check "what was owed is delivered" eventually cmp -s "$owed" "$uploads/request/${owed##*/}"
pictures=$(digests /var/lib/camd/pictures)
check "no picture is lost" test "$pictures" = "$(digests $uploads)"

check "the package purges" quiet_dpkg --purge camd
check "no camd runs any more" eval '! grep -qsx camd /proc/[0-9]*/comm'
check "none is enabled" test -z "$(find /etc/systemd/system -type l -name 'camd*')"
check "camd.conf is gone" test ! -e /etc/camd/camd.conf
check "the pictures are kept" test "$(digests /var/lib/camd/pictures)" = "$pictures"
check "the instance's too" has_files 1 /var/lib/camd-gate/pictures
