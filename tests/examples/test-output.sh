#!/bin/sh
# Runs each example, and compares what it prints with the comment that ends its source.
# It runs in the build folder. LOG_COMPILER may name a wrapper, such as valgrind or qemu.
set -eu

output=$(mktemp)
trap 'rm -f "$output"' EXIT

for source in "$(dirname "$0")"/../../src/task/examples/*.c; do
	name=$(basename "$source" .c)
	echo "$name"
	${LOG_COMPILER-} "src/task/examples/$name" >"$output" 2>&1 || { cat "$output"; exit 1; }
	# AddressSanitizer says this of any program that uses ucontext.
	sed -i '/WARNING: ASan .* support makecontext/d' "$output"
	sed '1,/^\/\* Output:$/d; $d' "$source" | diff -u - "$output"
done
