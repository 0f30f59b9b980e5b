#!/bin/sh
# deploy/install.sh ENVIRONMENT LOCK..., from the root of a checkout, with uv's path in UV.
# Installs those locks and this checkout, on the Python that .python-version names. It does nothing
# if they are installed already.
set -eu
environment=$1
shift
version=$(cat .python-version)
locks="deploy/build.lock $*"

# A second `make` waits here, as it would take a running install for a failed one.
exec 9<.python-version
if command -v flock >/dev/null; then flock 9; fi

# What an environment was made from. It is recorded only once an install has ended well.
origin() {
    pwd -P
    cat .python-version "$environment/pyvenv.cfg"
    "$environment/bin/python" --version
}
is_sound() { [ "$(origin 2>&1)" = "$(cat "$environment/.origin" 2>/dev/null)" ]; }
find_python() { "$UV" python find --system --no-project "$version" 2>/dev/null; }

# shellcheck disable=SC2086
contents=$(cat pyproject.toml $locks | cksum)
record=$environment/.installed-$(basename "$1")
if is_sound; then
    [ "$contents" != "$(cat "$record" 2>/dev/null)" ] || exit 0
    rm "$environment/.origin"
else
    python=$(find_python || { "$UV" python install --no-bin "$version" 2>/dev/null && find_python; }) || {
        echo "Install Python $version, with python$version on the PATH: there is none, and uv can't download it." >&2
        exit 1
    }
    rm -rf "$environment"
    "$UV" venv --quiet --no-project --python "$python" "$environment"
fi

echo "Installing $* in $environment, on Python $version" >&2
install() { "$UV" pip install --quiet --python "$environment" --compile-bytecode --no-deps "$@"; }
# shellcheck disable=SC2046,SC2086
install --require-hashes $(printf -- '--requirement %s ' $locks)
install --no-build-isolation --editable .
echo "$contents" >"$record"
origin >"$environment/.origin"
