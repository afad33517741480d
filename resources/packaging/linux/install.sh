#!/bin/sh
# Adds Chainwatch, from where it is now, to this user's menu, and lets it open its two file types.
set -eu
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$HOME/.local/bin" "$share/applications" "$share/mime/packages" "$share/icons/hicolor/scalable/apps"
ln -sf "$here/chainwatch" "$HOME/.local/bin/chainwatch"
cp -f "$here/chainwatch.svg" "$share/icons/hicolor/scalable/apps/"
cp -f "$here/chainwatch.xml" "$share/mime/packages/"
{
    grep -v '^Exec=' "$here/chainwatch.desktop"
    printf 'Exec="%s" %%F\n' "$HOME/.local/bin/chainwatch"
} >"$share/applications/chainwatch.desktop"
if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$share/applications"; fi
echo "Chainwatch is in your applications menu. If you move this folder, run this again."
