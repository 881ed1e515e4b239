# Without root and under a stock rmem_max, every lost frame is counted, the cure is given, and no alert is raised.
sysctl -qw net.core.rmem_max=212992
su nobody -c 'exec canward watch -m car.model vcan0' >alerts 2>notices &
watcher=$!
noticed '^watching'
head -n 4000 drive.log >short
play short &
player=$!
sleep 2
kill -STOP "$watcher"
sleep 1.5
kill -CONT "$watcher"
wait "$player"
noticed 'lost.*sysctl -w net.core.rmem_max=16777216'
[[ ! -s alerts ]]

# No later frame tells of those lost at the end of a burst.
kill -STOP "$watcher"
cangen vcan0 -g 0 -I 0 -n 20000
kill -CONT "$watcher"
stop
sysctl -qw net.core.rmem_max=8388608
(($(counted lost) > 19000 && $(counted frames) + $(counted lost) == 24000))
