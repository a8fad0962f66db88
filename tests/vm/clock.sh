#!/bin/bash
# clock.sh STAGE
# In the guest: the installed service while the kernel's clock is set.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/guest.sh"

# Only the guest has this file.
[[ -e /out/run ]] || { echo "This sets the clock. Run it with tests/vm/boot." >&2 && exit 2; }

# Bash counts SECONDS by the wall clock, so no wait may span this.
set_clock() {
	date -s "$1" >/dev/null
}

# is_due TIME PICTURES_SO_FAR
is_due() {
	eventually status_has "\"next\": \"$1" && status_has "\"pictures\": $2,"
}

install_camd "$1"
cat >/etc/camd/camd.conf.d/10-board.conf <<-EOF
	[camera]
	source = pattern
	resolution = 64x64
	timeout = 1min
	[snapshot]
	interval = 1h
	hours = 7:00-19:00
EOF

set_clock '1970-01-02 01:00'
systemctl start camd
check "a board that boots in 1970 waits for its morning" is_due 1970-01-02T07:00:00 0
check "its clock is a problem" status_has 'The clock is wrong'
check "and nothing wakes camd" eventually sleeps_for 2

set_clock '2030-06-03 12:10'
check "a jump into the day brings one picture at once" is_due 2030-06-03T13:00:00 1
set_clock '2030-06-20 09:10'
check "a jump forward is not caught up with" is_due 2030-06-20T10:00:00 1
set_clock '2029-01-10 15:35'
check "a jump back is not waited out" is_due 2029-01-10T16:00:00 1
set_clock '2029-01-10 15:59:58'
check "the picture then comes by the new clock" is_due 2029-01-10T17:00:00 2
set_clock '2029-01-10 15:59:59'
sleep 2
check "a step back over it does not repeat it" is_due 2029-01-10T17:00:00 2
set_clock '2029-01-10 22:00'
check "a jump into the night waits for the morning" is_due 2029-01-11T07:00:00 2
check "none of this is a problem" status_has '"healthy": true'
check "and camd sleeps again" eventually sleeps_for 2

has_picture() {
	compgen -G "/var/lib/camd/pictures/$1" >/dev/null
}

systemctl stop camd
rm -r /var/lib/camd/*
set_clock '1970-01-02 01:00'
systemctl start camd
camctl snap
check "a picture under a wrong clock bears its time" has_picture '1970-01-02/*_19700102-010*'
set_clock '2030-06-03 23:00'
check "and gets its true one unasked once the clock is set" \
	eventually has_picture '2030-06-03/*_20300603-2[23]*'
check "after which all is well" eventually status_has '"healthy": true'
