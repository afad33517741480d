#!/bin/sh
# resources/packaging/check_installs.sh OLDEST_PYTHON NEWEST_PYTHON
# Installs the last commit in new environments away from the checkout: a wheel with the lowest
# versions that pyproject.toml allows, and a git URL with the latest. Needs Xvfb and xdotool.
set -eu
oldest=$1 newest=$2
root=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)
place=$(mktemp -d)
started=
# shellcheck disable=SC2086
trap 'kill $started 2>/dev/null || true; rm -rf "$place"' EXIT
cd "$place"
git clone -q "$root" clone
Xvfb -displayfd 3 -nolisten tcp -noreset 3>display >/dev/null 2>&1 &
started=$!

try() {
    name=$1 python=$2
    shift 2
    echo "$name, on $("$python" --version)"
    "$python" -m venv "$name"
    "$name/bin/pip" install -q --disable-pip-version-check --only-binary=:all: "$@"
    export CHAINWATCH_HOME="$place/$name/home"
    "$name/bin/chainwatch" fit globe --engine nuts --plot trank=t.svg | grep -E '^p +0\.6'
    grep -q '<svg' t.svg
    rm t.svg
    DISPLAY=:$(cat display)
    export DISPLAY
    "$name/bin/chainwatch" &
    window=$!
    started="$started $window"
    timeout 300 xdotool search --sync --onlyvisible --name 'globe.*Chainwatch' >/dev/null
    kill $window
    wait $window 2>/dev/null || true
}

"$oldest" -m pip wheel -q --disable-pip-version-check --no-deps ./clone
sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' clone/pyproject.toml >lowest.txt
try wheel "$oldest" chainwatch-*.whl -r lowest.txt
try git "$newest" "git+file://$place/clone"
echo "Both installs work."
