#!/bin/sh
# sudo resources/packaging/check_archive.sh dist/chainwatch-*.tar.gz
# Unpacks the Linux archive read-only and tries it as `nobody`, with an empty home and no Python on
# the path: every engine and export, and then the window. Needs Xvfb, openbox, xdotool and setpriv.
set -eu
place=$(mktemp -d)
started=
# shellcheck disable=SC2086
trap 'kill $started 2>/dev/null || true; rm -rf "$place"' EXIT
chmod 755 "$place"
tar -xzf "$1" -C "$place" --no-same-owner
chmod -R a+rX,a-w "$place/chainwatch"
home=$place/home
mkdir "$home"
chown nobody "$home"
cd "$home"

Xvfb -displayfd 3 -screen 0 1440x900x24 -nolisten tcp 3>"$place/display" >/dev/null 2>&1 &
started=$!
await() {
    what=$1
    shift
    for _ in $(seq 600); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.5
    done
    echo "FAILED: $what" >&2
    cat "$place/window.log" >&2
    exit 1
}
await "an X server" test -s "$place/display"
DISPLAY=:$(cat "$place/display")
export DISPLAY
openbox >/dev/null 2>&1 &
started="$started $!"

as_nobody() {
    exec setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
        env -i HOME="$home" PATH=/nowhere DISPLAY="$DISPLAY" LANG=C.UTF-8 "$@"
}
chainwatch() { (as_nobody "$place/chainwatch/chainwatch" "$@"); }
press() {
    xdotool search --onlyvisible --name "$1" windowactivate --sync
    xdotool key "$2"
}

echo "The window, with the samplers not yet compiled"
(as_nobody "$place/chainwatch/chainwatch") >"$place/window.log" 2>&1 &
window=$!
started="$started $window"
await "the window opens" xdotool search --onlyvisible --name 'globe.*Chainwatch'
press 'globe.*Chainwatch' ctrl+r
await "the samplers compile" sh -c "ls '$home'/.cache/chainwatch/kernels/compiled-*"
sleep 15
for key in ctrl+2 ctrl+4 ctrl+1 ctrl+3; do
    xdotool key $key
    sleep 3
done
xdotool key ctrl+shift+s
await "the Save dialog opens" xdotool search --onlyvisible --name '^Save$'
press '^Save$' ctrl+a
xdotool type "$home/window.chainwatch"
xdotool key Return
await "the project is saved" test -s window.chainwatch
press 'window.*Chainwatch' F1
await "the manual opens" xdotool search --onlyvisible --name 'Chainwatch manual'
press 'Chainwatch manual' Escape
press 'window.*Chainwatch' ctrl+q
await "the window closes" sh -c "! xdotool search --onlyvisible --name Chainwatch"
wait $window
if grep Traceback "$place/window.log"; then cat "$place/window.log" && exit 1; fi
chainwatch diagnose window.chainwatch | grep 'Engine: metropolis'

for engine in exact grid quap metropolis nuts; do
    echo "Engine: $engine"
    chainwatch fit globe --engine $engine --seed 1 --plot overlay=$engine.png | grep -E '^p +0\.6'
done

echo "Exports"
chainwatch fit eight_schools --seed 1 --loo --rstar --query 'tau > 5' --plots plots \
    --plot trace=a.png --plot trank=a.svg --plot acf=a.pdf --plot trace=a.gif --params tau \
    --draws-out a.nc --summary-out a.tex --save a.chainwatch --report a.html >/dev/null
chainwatch diagnose a.nc --draws-out a.csv >/dev/null
for target in stan pymc; do chainwatch export a.chainwatch --to $target --out $target; done
for file in a.png a.svg a.pdf a.gif a.csv a.tex a.html plots/trace.pdf; do test -s $file; done

echo "A table large enough for the bulk reader"
seq 900000 | awk 'BEGIN { print "row,y" } { print $1 "," $1 % 2 ".0" }' >large.csv
printf 'y ~ Bernoulli(p)\np ~ Beta(1, 1)\n' >large.model
chainwatch fit large.model --data large.csv | grep 'Beta(450'

(as_nobody PATH=/usr/bin:/bin "$place/chainwatch/install.sh")
grep -q "^Exec=.*$home" .local/share/applications/chainwatch.desktop
echo "The archive works."
