#!/usr/bin/env bash
# Builds and runs the example and the C tests against the files installed under a prefix.
set -euo pipefail

prefix=$1
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "$0: line $LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$work"

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
# Without -r, `read` undoes pkg-config's escapes.
read -a cflags <<<"-O1 -Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags combcrypt)"
read -a shared <<<"$(pkg-config --libs combcrypt)"
read -a static <<<"$(pkg-config --libs --static combcrypt | sed 's/-lcombcrypt/-l:libcombcrypt.a/')"
c99() { ${CC:-cc} -std=c99 "${cflags[@]}" "$@"; }

c99 "$here/../examples/esp.c" "${shared[@]}" -o esp
./esp | grep -F "combcrypt $(pkg-config --modversion combcrypt) delivered 31 of 32 packets"
[[ $(readelf --dynamic esp) =~ \[libcombcrypt\.so\.[0-9]+\] ]]

# The manual's first program.
sed -n '/^#include <combcrypt.h>/,/^}/p' "$here/../../../docs/c.md" >manual.c
c99 manual.c "${shared[@]}" -o manual
[[ $(./manual) == $'authentication failed\nsecond' ]]

for test in mixed keys jobs other_jobs stack; do
    c99 "$here/$test.c" "${shared[@]}" -pthread -o $test
done
cat "$here"/{known,mixed}_answers.txt | ./mixed
./keys
./jobs
./other_jobs
./stack

counting=(-Wl,--wrap={malloc,calloc,realloc,posix_memalign})
c99 "$here/memory.c" "${static[@]}" "${counting[@]}" -o memory
./memory

# Programs that were built with the first release's header run on this library.
released() { ${CC:-cc} -std=c99 -I"$here/released" "${cflags[@]}" "$@"; }
released -M "$here/contract.c" | grep -F released/combcrypt.h >/dev/null
released "$here/known_answers.c" "${shared[@]}" -o known_answers
./known_answers <"$here/known_answers.txt"
released "$here/contract.c" "${static[@]}" "${counting[@]}" -o contract
./contract

# Their sources also build with today's header.
c99 -fsyntax-only "$here"/{known_answers,contract}.c

echo '#include <combcrypt.h>
int main() { return combcrypt_aead_seal(nullptr, 0); }' >linkage.cc
${CXX:-c++} -std=c++11 "${cflags[@]}" linkage.cc "${shared[@]}" -o linkage
./linkage

echo '#include <combcrypt.h>
void ignore(void) { combcrypt_aead_open(NULL, 0); }' >ignored.c
[[ $(c99 -c ignored.c 2>&1 || true) == *unused-result* ]]

# Each library defines what the header declares, and nothing else.
grep -oE 'combcrypt_\w+\(' "$prefix/include/combcrypt.h" | tr -d '(' | sort -u >declared
nm --dynamic --defined-only --format=just-symbols "$prefix/lib/libcombcrypt.so" | sort | diff - declared
nm --extern-only --defined-only --format=just-symbols "$prefix/lib/libcombcrypt.a" | sort | diff - declared
echo "the header suits C99 and C++, refuses an ignored status, and matches the exports"
