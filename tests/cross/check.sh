#!/bin/sh
# Builds camd for other processors, and runs the compiled tests under qemu-user. That checks the
# instructions, the calling convention and the sizes of types, but not a board's memory ordering.
#
# Usage, in the build folder: check.sh TARGET...
#   arm64  a Cortex-A53, as in the Raspberry Pi 3 and Zero 2
#   armhf  a Cortex-A7, as in the Raspberry Pi 2
#   armv6  an ARM1176, as in the Raspberry Pi 1 and Zero
#
# The first run for a target unpacks its libraries from the machine's apt sources into
# cross/TARGET/sysroot. That needs no root and installs nothing.
set -eu

source=$(cd "$(dirname "$0")/../.." && pwd)
libraries='libc6-dev libev-dev libjansson-dev libcurl4-openssl-dev libjpeg-dev libsqlite3-dev
	libgpiod-dev libcmocka-dev libexif-dev libpng-dev libraqm-dev libssl-dev'

die() {
	echo "$*" >&2
	exit 1
}

choose() {
	case $1 in
	arm64)
		arch=arm64 host=aarch64-linux-gnu qemu=qemu-aarch64 cpu=cortex-a53 flags=
		;;
	armhf)
		arch=armhf host=arm-linux-gnueabihf qemu=qemu-arm cpu=cortex-a7 flags=
		;;
	armv6)
		# Debian's armhf libraries need ARMv7. Those of armel run on the first Raspberry Pi's
		# core, and with softfp camd's own code still uses its floating-point registers.
		arch=armel host=arm-linux-gnueabi qemu=qemu-arm cpu=arm1176
		flags='-march=armv6 -mfpu=vfp -mfloat-abi=softfp'
		;;
	*)
		die "There is no target $1. Choose from arm64, armhf and armv6."
		;;
	esac
	command -v "$host-gcc" >/dev/null ||
		die "$host-gcc is missing (Debian: gcc-$host libc6-dev-$arch-cross)."
	command -v $qemu >/dev/null || die "$qemu is missing (Debian: qemu-user)."
}

# apt with the system's sources, but a state of its own: it needs no root and installs nothing.
private_apt() {
	apt-get -qq -c "$apt/no-hooks.conf" \
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch" \
		-o "Dir::State=$apt" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

make_sysroot() {
	apt=$sysroot.apt
	rm -rf "$sysroot" "$apt"
	mkdir -p "$sysroot" "$apt/lists/partial" "$apt/archives/partial"
	: >"$apt/status"
	# The system's hooks would act on the system's state.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
		>"$apt/no-hooks.conf"
	# A source that lacks this architecture may fail. If it was needed, the next step says so.
	private_apt update || true
	# shellcheck disable=SC2086 # one word for each package
	private_apt install --yes --download-only --no-install-recommends $libraries
	for package in "$apt"/archives/*.deb; do
		dpkg -x "$package" "$sysroot"
	done
	rm -rf "$apt"

	# Where /usr is merged, no package brings this link.
	[ -e "$sysroot/lib" ] || ln -s usr/lib "$sysroot/lib"
	find "$sysroot" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$sysroot$(readlink "$link")" "$link"
	done
	echo "$libraries" >"$sysroot/libraries"
}

configure() {
	"$source/configure" --quiet --host=$host --enable-werror CFLAGS=-O2 \
		CC="$host-gcc --sysroot=$sysroot $flags" \
		PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$sysroot pkg-config" \
		PKG_CONFIG_LIBDIR="$sysroot/usr/lib/$host/pkgconfig:$sysroot/usr/share/pkgconfig"
}

check() (
	choose "$1"
	mkdir -p "cross/$1"
	cd "cross/$1"
	sysroot=$PWD/sysroot
	emulator="$qemu -cpu $cpu -L $sysroot"

	[ "$(cat "$sysroot/libraries" 2>/dev/null)" = "$libraries" ] || make_sysroot
	[ -e Makefile ] || configure
	${MAKE:-make} check-compiled LOG_COMPILER="$emulator"
	$emulator ./camd --version
	$emulator ./camctl --version
)

[ $# -gt 0 ] || die "Usage: $0 TARGET..."
for target; do
	echo "Checking $target"
	check "$target"
done
