# An interface that goes down, or is unplugged, is watched again when it is back.
head -n 500 drive.log >first
sed -n 601,1100p drive.log >second
start vcan0
play first
ip link set vcan0 down
noticed 'vcan0 is down'
ip link set vcan0 up
play second
noticed 'vcan0 is up again'

ip link del vcan0
ip link add vcan0 mtu 72 up type vcan
back_twice() { (($(grep -c 'up again' notices) == 2)); }
await back_twice
[[ ! -s alerts ]]
play spoof.log
stop
(($(counted frames) == 1000 + $(wc -l <spoof.log)))
grep -q '"state":"closed"' alerts
