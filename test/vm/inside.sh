# Runs each case in a folder of its own, on fresh interfaces.
mkdir -p /etc
echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
uptime() { cut -d. -f1 /proc/uptime; }
failed=0
for case in /data/cases/*.sh; do
	name=$(basename "$case" .sh) began=$(uptime)
	for bus in vcan0 vcan1; do
		ip link del "$bus" 2>/dev/null
		ip link add "$bus" mtu 72 up type vcan
	done
	mkdir -m 777 "/tmp/$name"
	cd "/tmp/$name" && ln -s /data/*.model /data/*.log .
	if bash -c 'source /data/helpers.sh; source "$0"' "$case" >output 2>&1; then
		echo "ok    $name ($(($(uptime) - began)) s)"
		grep '^# ' output
	else
		echo "FAIL  $name"
		tail -n 20 output notices alerts 2>/dev/null | cut -c-300
		failed=1
	fi
done
exit "$failed"
