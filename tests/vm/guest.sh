# shellcheck shell=bash
# For scripts in the guest: checks, and the board's simulated surroundings.
set -euo pipefail

uploads=/srv/uploads
requests=/run/requests.log
here=$(dirname "${BASH_SOURCE[0]}")

fail() {
	echo "FAIL: $*"
	camctl status || true
	journalctl --no-pager -n 40 -u 'camd*'
	exit 1
}

# check CLAIM COMMAND...
check() {
	"${@:2}" || fail "$1"
	echo "PASS: $1"
}

eventually() {
	local deadline=$((SECONDS + ${patience:-90}))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.3
	done
}

# unit_is PROPERTY=VALUE...: of $unit, or else of camd.
unit_is() {
	local properties expected
	properties=$(systemctl show "${unit:-camd}")
	for expected; do grep -qxF "$expected" <<<"$properties" || return 1; done
}

status_has() {
	[[ $(camctl --json status) == *"$1"* ]]
}

# count FOLDER
count() {
	find "$1" -name '*.jpg' 2>/dev/null | wc -l
}

# digests FOLDER
digests() {
	find "$1" -type f -execdir sha256sum {} + | sort
}

# has_files COUNT FOLDER
has_files() {
	(($(count "$2") >= $1))
}

# The guest has the host's files, and init has masked modprobe@.
prepare_board() {
	rm -rf /etc/camd /var/lib/camd /var/lib/camd-* /usr/sbin/policy-rc.d
	cp /lib/systemd/system/modprobe@.service /etc/systemd/system/modprobe@videodev.service
	cp /lib/systemd/system/modprobe@.service /etc/systemd/system/modprobe@usbcore.service
}

# install_camd STAGE: what make install left there, then the manual's steps.
install_camd() {
	prepare_board
	cp -r "$1"/. /
	systemd-sysusers
	udevadm control --reload
	systemctl daemon-reload
}

install_package() {
	prepare_board
	# dpkg would be slow to read which files the host's other packages have.
	mkdir -p /run/dpkg/{info,updates}
	cp /var/lib/dpkg/status /run/dpkg
	cp /var/lib/dpkg/info/{format,base-files.list} /run/dpkg/info
	mount --bind /run/dpkg /var/lib/dpkg
	quiet_dpkg --install "$1"
}

quiet_dpkg() {
	dpkg "$@" 2>&1 | { grep -v 'files list file for package' || true; }
}

# configure NAME: standard input becomes a file in camd.conf.d.
configure() {
	cat >/etc/camd/camd.conf.d/"$1".conf
}

# edit_unit NAME: standard input becomes a drop-in of camd.service.
edit_unit() {
	mkdir -p /etc/systemd/system/camd.service.d
	cat >/etc/systemd/system/camd.service.d/"$1".conf
	systemctl daemon-reload
}

# from_manual PAGE TEXT: prints the example in which that text stands.
from_manual() {
	awk -v RS='```[a-z]*\n' -v text="$2" 'NR % 2 == 0 && index($0, text)' "$here/../../man/$1.md"
}

start_nginx() {
	install -d -o www-data $uploads
	cat >/run/nginx.conf <<-EOF
		user www-data;
		error_log stderr;
		events {}
		http {
			log_not_found off;
			log_format titled '\$request \$http_title';
			access_log $requests titled;
			client_body_temp_path /srv/partial;
			client_max_body_size 64m;
			server {
				listen 127.0.0.1:8080;
				root $uploads;
				dav_methods PUT;
				create_full_put_path on;
			}
		}
	EOF
	nginx -c /run/nginx.conf
}

# add_camera [MODULE_OPTION]...
# shellcheck disable=SC2120
add_camera() {
	modprobe vivid n_devs=1 node_types=0x1 num_inputs=1 input_types=0 "$@"
	udevadm settle
}

# vivid's test card: eight bars, at three quarters of full strength.
shows_colour_bars() {
	local -a row
	local bar=0 channel colour
	read -ra row < <(djpeg -scale 1/8 -pnm "$1" | tail -c $((80 * 3)) | od -An -v -tu1 -w240)
	for colour in 111 110 011 010 101 100 001 000; do
		for channel in 0 1 2; do
			local error=$((row[(bar * 10 + 5) * 3 + channel] - ${colour:channel:1} * 191))
			((error * error < 12 * 12)) || return 1
		done
		bar=$((bar + 1))
	done
}

# without_exif PICTURE: prints all of it but the EXIF segment.
without_exif() {
	local at high low
	at=$(LC_ALL=C grep -abom1 Exif "$1" | sed -n '1s/:.*//p')
	[[ $at ]] || { cat "$1"; return; }
	read -r high low < <(od -An -tu1 -j$((at - 2)) -N2 "$1")
	head -c $((at - 4)) "$1"
	tail -c +$((at - 1 + high * 256 + low)) "$1"
}

# is_frame PICTURE FRAME: camd has changed nothing but the EXIF data.
is_frame() {
	[[ -s $1 ]] && cmp <(without_exif "$1") <(without_exif "$2")
}

# add_mjpeg_camera FRAME: /dev/video7 sends this frame over and over.
add_mjpeg_camera() {
	modprobe v4l2loopback video_nr=7 max_buffers=4
	udevadm settle
	# The format lasts only while the device is open, and it is a camera from the first frame on.
	exec 3>/dev/video7
	v4l2-ctl -d /dev/video7 --set-fmt-video-out=width=640,height=360,pixelformat=MJPG
	dd if="$1" bs=1M status=none >&3
	while dd if="$1" bs=1M status=none; do sleep 0.2; done >&3 &
}

# A Raspberry Pi 4's header, and before it another chip that must not be mistaken for it.
add_gpio_chips() {
	local sim=/sys/kernel/config/gpio-sim/board
	modprobe gpio-sim
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	mkdir -p $sim/bank0 $sim/bank1/line17
	echo 32 | tee $sim/bank{0,1}/num_lines >/dev/null
	echo raspberrypi-exp-gpio >$sim/bank0/label
	echo pinctrl-bcm2711 >$sim/bank1/label
	echo GPIO17 >$sim/bank1/line17/name
	echo 1 >$sim/live
	header=/sys/devices/platform/$(<$sim/dev_name)/$(<$sim/bank1/chip_name)
	udevadm settle
}

# press LINE LEVEL_WHILE_PRESSED LEVEL_AFTER: with contacts that bounce both ways.
press() {
	local level
	for level in "$2" "$3" "$2"; do echo "pull-$level" >"$header/sim_gpio$1/pull"; done
	sleep 1.5
	for level in "$3" "$2" "$3"; do echo "pull-$level" >"$header/sim_gpio$1/pull"; done
	sleep 1.5
}

# line_is LINE 0|1
line_is() {
	[[ $(<"$header/sim_gpio$1/value") == "$2" ]]
}

# sleeps_for SECONDS: none of the service's threads runs in that time.
sleeps_for() {
	local pid before
	pid=$(systemctl show camd -P MainPID)
	before=$(grep -h ctxt_switches /proc/"$pid"/task/*/status)
	sleep "$1"
	[[ $(grep -h ctxt_switches /proc/"$pid"/task/*/status) == "$before" ]]
}
