# Each error says what to do.
refused() {
	fails canward watch -m car.model "$1" 2>notices
	grep -q "$2" notices
}
refused can7 'can7: no such interface; the CAN interfaces here are vcan0, vcan1'
refused lo 'lo: not a CAN interface'
ip link set vcan0 down
refused vcan0 'is down; bring it up with: sudo ip link set vcan0 up'

# The VM has no modprobe to load it again.
rmmod can_raw
trap 'insmod /modules/can-raw.ko' EXIT
refused vcan1 'no CAN support.*modprobe can-raw'
