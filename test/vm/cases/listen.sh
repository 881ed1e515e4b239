# Alerts on a replayed attack are detect's on the frames as received, and nothing is sent.
record vcan0 received
start vcan0 --extract evidence --metrics 9464
play attack.log
logged received "$(wc -l <attack.log)"

# With no more frames, the last alert closes and the silence is noticed.
noticed 'vcan0 is silent'
all_closed() { (($(grep -c '"open"' alerts) == $(grep -c '"closed"' alerts))); }
await all_closed
wget -qO metrics http://127.0.0.1:9464/metrics
grep -qx "canward_frames_total{bus=\"vcan0\"} $(wc -l <attack.log)" metrics
peak=$(awk '/VmHWM/ { print $2 }' "/proc/$watcher/status")
stop

as_detect received
diff <(frames attack.log) <(frames received)
[[ -s evidence/alert-001.log ]]
awk 'NR == FNR { seen[$1 $3]; next } !($1 $3 in seen) { exit 1 }' received evidence/alert-001.log
echo "# $(wc -l <expected) alerts and $(grep -vc normal verdicts) flagged frames of $(wc -l <received); $peak KiB resident at most"
