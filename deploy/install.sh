#!/bin/sh
# deploy/install.sh ENVIRONMENT LOCK, from the root of a checkout, with uv's path in UV.
# Installs that lock and this checkout, on the Python that .python-version names. It does nothing
# if they are installed already.
set -eu
environment=$1 lock=$2 version=$(cat .python-version)
record=$environment/.installed-$(basename "$lock")

# A second `make` waits here, as it would take a running install for a failed one.
exec 9<.python-version
if command -v flock >/dev/null; then flock 9; fi

# What an environment was made from. It is recorded only once an install has ended well.
origin() {
    pwd -P
    cat .python-version "$environment/pyvenv.cfg"
    "$environment/bin/python" --version
}

# The .pth file goes if pip puts a fixed copy of Passerby in place of this checkout.
contents() {
    cat pyproject.toml deploy/build.lock "$lock" \
        "$environment"/lib/python*/site-packages/*passerby*.pth 2>/dev/null | cksum
}

find_python() { "$UV" python find --system --no-project "$version" 2>/dev/null; }
download_python() { "$UV" python install --no-bin "$version" 2>/dev/null; }
install() { "$UV" pip install --quiet --python "$environment" --compile-bytecode --no-deps "$@"; }

if [ "$(origin 2>&1)" = "$(cat "$environment/.origin" 2>/dev/null)" ]; then
    [ "$(contents)" != "$(cat "$record" 2>/dev/null)" ] || exit 0
    rm "$environment/.origin"
else
    "$UV" --version >/dev/null  # so that a missing uv is not taken for a missing Python
    if ! python=$(find_python || { download_python && find_python; }); then
        echo "Python $version was not found, and \`$UV python install\` failed: install it, with python$version on the PATH." >&2
        exit 1
    fi
    if [ -e "$environment" ]; then
        echo "Replacing $environment, which is from another Python or folder, or from a failed install. Add any extras again." >&2
        rm -rf "$environment"
    fi
    "$UV" venv --quiet --no-project --python "$python" "$environment"
fi

echo "Installing $lock in $environment, on Python $version. The first time, that can take some minutes." >&2
install --require-hashes --requirement deploy/build.lock --requirement "$lock"
install --no-build-isolation --editable .
contents >"$record"
origin >"$environment/.origin"
