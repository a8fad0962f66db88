#!/bin/bash
# upgrade.sh RELEASED_PACKAGE PACKAGE
# In the guest: the last release runs with an edited camd.conf, a second instance and a backlog,
# and is upgraded as it runs.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/guest.sh"

store=/var/lib/camd/pictures
gate_store=/var/lib/camd-gate/pictures

runs_package() {
	local version
	version=$(dpkg-deb --field "$1" Version)
	status_has "\"version\": \"$version\"" &&
		[[ $(camctl -i gate --json status) == *"\"version\": \"$version\""* ]]
}

# listed FIELD...: prints those fields of each picture.
listed() {
	camctl --json list | python3 -c '
import json, sys
for picture in json.load(sys.stdin)["pictures"]:
    print([picture[field] for field in sys.argv[1:]])' "$@"
}

# includes TEXT LINES
includes() {
	[[ -z $(comm -13 <(sort <<<"$1") <(sort <<<"$2")) ]]
}

top_left_is_black() {
	local red green blue
	djpeg -pnm "$1" | tail -c $((640 * 360 * 3)) >/run/pixels
	read -r red green blue < <(od -An -tu1 -N3 /run/pixels)
	((red + green + blue < 30))
}

add_camera
start_nginx

check "the released package installs" install_package "$1"
install -m 640 -g camd <(echo 'p@ss word') /etc/camd/nas.password
sed -i -e 's/^#name = .*/name = roof/' -e 's/^#resolution = .*/resolution = 640x360/' \
	-e 's/^#timeout = 10s/timeout = 1min/' -e 's/^#text = /text = /' \
	-e 's/^#interval = .*/interval = 1d/' -e 's/^#max_age = .*/max_age = 30d/' /etc/camd/camd.conf
cat >>/etc/camd/camd.conf <<-EOF
	[uplink nas]
	url = http://127.0.0.1:8080/nas/{camera}/
	user = roof
	password_file = /etc/camd/nas.password
EOF
configure site <<-EOF
	[uplink site]
	url = http://127.0.0.1:8080/site/{camera}.jpg
	mode = latest
EOF
cat >/etc/camd/gate.conf <<-EOF
	[camera]
	source = pattern
	resolution = 64x64
	[uplink nas]
	url = http://127.0.0.1:8080/gate/
EOF
edit_unit local <<<$'[Service]\nEnvironment=TZ=Europe/Berlin'
systemctl enable --quiet --now camd
camctl commit --note 'Grüße vom Dach'
camctl flush
check "it delivers" has_files 2 $uploads/nas/roof
delivered=$(ls $uploads/nas/roof)

nginx -c /run/nginx.conf -s stop
systemctl enable --quiet --now camd@gate
for _ in {1..8}; do camctl snap; done >/dev/null
camctl -i gate snap >/dev/null
check "with the server away, a commit is owed" eval 'camctl commit --note owed; (($? == 6))'
check "the release is what runs" runs_package "$1"
settings=$(digests /etc/camd)
pictures=$(digests $store)
gate_pictures=$(digests $gate_store)
catalog=$(listed id path trigger note)
debts=$(listed id pending | grep -c nas)
check "it has a backlog" test "$debts" = 9

# Keeping the edited camd.conf is the default answer to dpkg's question.
check "the package upgrades" quiet_dpkg --force-confold --install "$2"
check "both instances now run the new version" eventually runs_package "$2"
check "neither has failed on the way" unit_is NRestarts=0 UnitFileState=enabled
check "the configuration is as it was" includes "$(digests /etc/camd)" "$settings"
check "and has no mistake" setpriv --reuid camd --regid camd --init-groups camd --check
check "the drop-ins are now closed to other users" \
	test "$(stat -c '%a %G' /etc/camd/camd.conf.d)" = '750 camd'
check "each picture is as it was" includes "$(digests $store)" "$pictures"
check "the instance's too" includes "$(digests $gate_store)" "$gate_pictures"
check "with its id, trigger and note" includes "$(listed id path trigger note)" "$catalog"
check "the backlog is still owed" test "$(listed id pending | grep -c nas)" -ge "$debts"
check "the index was migrated, not rebuilt" eval '! journalctl -u "camd*" | grep -i rebuil'

start_nginx
camctl snap >/dev/null
check "the backlog drains" camctl flush --retry --timeout 2min
check "the server has each picture, byte for byte" test "$(digests $store)" = "$(digests $uploads/nas)"
check "and got none of the delivered ones again" \
	test "$(grep PUT $requests | grep -cF "$delivered")" = 2
check "the site has a picture, under its old name" test -s $uploads/site/roof.jpg
camctl -i gate flush --retry --timeout 2min
check "the instance's backlog arrives" includes "$(digests $uploads/gate)" "$gate_pictures"
check "camd is healthy" eventually status_has '"healthy": true'

check "before a mask, the corner is light" eval "! top_left_is_black $(camctl snap)"
configure mask <<<$'[mask neighbours]\nregion = 0,0 25%x50%'
check "a mask can be added" systemctl reload camd
check "it hides its region" top_left_is_black "$(camctl snap)"
check "the old pictures make a film" camctl film -o /tmp/film.mp4
check "with a frame for each" test "$(ffprobe -v error -select_streams v -show_entries \
	stream=nb_frames -of csv=p=0 /tmp/film.mp4)" = "$(count $store)"
