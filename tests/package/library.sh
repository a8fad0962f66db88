#!/bin/bash
# library.sh ROOT PREFIX
# Uses the libevtask that is installed at PREFIX below ROOT as its manual says, outside the tree.
set -euo pipefail
root=$1
installed=$1$2
manual=$(realpath "$(dirname "$0")/../../man/camd-tasks.7.md")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

libdir=$(dirname "$(find "$installed" -name libevtask.so)")
export PKG_CONFIG_PATH=$libdir/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root LD_LIBRARY_PATH=$libdir
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
read -ra flags < <(pkg-config --cflags --libs evtask)
read -ra cflags < <(pkg-config --cflags evtask)

mapfile -t examples < <(find "$installed/share/doc" -path '*evtask*/examples/*.c')
((${#examples[@]} >= 8))
for example in "${examples[@]}"; do
	echo "$example"
	cc "$example" "${flags[@]}" -Wall -Wextra -Werror
	./a.out | diff -u <(sed '1,/^\/\* Output:$/d; $d' "$example") -
done
readelf -d a.out | grep -F '[libevtask.so.0]'

echo "The manual's first program, shared and static"
block() {
	awk -v wanted="$1" '/^```/ { fences++; next } fences == 2 * wanted - 1' "$manual"
}
block 1 >first.c
cc first.c "${flags[@]}" -Wall -Wextra -Werror -o shared
cc first.c "${cflags[@]}" "$libdir/libevtask.a" -lev -pthread -o static
for program in shared static; do
	"./$program" | diff -u <(block 2 | grep -v '^\$') -
done

echo "Its names, and what it needs"
nm --defined-only --extern-only --format=just-symbols "$libdir/libevtask.a" >symbols
nm --defined-only --dynamic --format=just-symbols "$libdir/libevtask.so" >>symbols
grep -qx task_spawn symbols
if grep -vE '^(task_|$)|:$' symbols ||
	readelf -d "$libdir/libevtask.so" | grep NEEDED | grep -vE '\[(libc|libev|libpthread|ld-linux.*)\.so'; then
	exit 1
fi

echo "Its header, before and after others"
others=(sys/param.h ev.h curl/curl.h)
for standard in c11 gnu11 gnu2x; do
	for order in "evtask.h ${others[*]}" "${others[*]} evtask.h"; do
		# shellcheck disable=SC2086 # one word for each header
		printf '#include <%s>\n' $order |
			cc "${cflags[@]}" -std="$standard" -Wall -Wextra -Werror -fsyntax-only -x c -
	done
done
