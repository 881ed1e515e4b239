# Steps of the system clock raise no alert. Since canplayer follows that clock, the log is played in pieces.
head -n 3000 drive.log | awk '{ print > ("piece" int((NR - 1) / 1000)) }'
start vcan0
play piece0
date -s "@$(($(date +%s) + 3600))"
play piece1
date -s "@$(($(date +%s) - 7200))"
play piece2
stop
(($(grep -c 'clock was stepped' notices) == 2 && $(counted frames) == 3000))
[[ ! -s alerts ]]
