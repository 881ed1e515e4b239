#!/usr/bin/env bash
# SocketCAN in a VM, and the builds for other platforms. Needs Debian on amd64; installs the rest.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(qemu-system-x86 qemu-user busybox-static iproute2 can-utils)
as_root=()
((EUID == 0)) || as_root=(sudo)

# The VM's kernel is downloaded on first use, which needs the package lists too.
if ! dpkg -s "${packages[@]}" &>/dev/null || ! apt-cache show linux-image-amd64 &>/dev/null; then
	"${as_root[@]}" apt-get -qq update
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${packages[@]}" >/dev/null
fi

# The VM mostly waits for logs that play in real time, so the compiler runs beside it.
nice -n 19 test/cross &
status=0
test/vm/run || status=$?
wait $! && exit "$status"
