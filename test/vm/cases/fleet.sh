# A fleet that was down at first gets every frame of a live bus, and raises detect's alerts.
export CANWARD_ACCESS=fleet/admin.access
serve() {
	canward fleet serve --dir fleet --partitions 1 &
	server=$!
	await canward fleet status
}
serve
canward fleet enroll car -m car.model -o car.access
kill -9 "$server"

record vcan0 received
before=$(receivers vcan0)
canward fleet send vcan0 --access car.access &
sender=$!
await more_receivers vcan0 "$before"
play attack.log &
player=$!
await compgen -G 'car.access.spool/car/*.batches'
serve
wait "$player"
logged received "$(wc -l <attack.log)"

# With no more frames, the last alert closes while the sender is still running.
canward detect -m car.model received --json | sed 's/,"capture":.*/}/' >expected
grep -q . expected
same_alerts() { canward fleet alerts --json | sed 's/,"vehicle":"car"//' | diff expected -; }
await same_alerts
kill -TERM "$sender"
wait "$sender"
canward fleet fetch car -o - | diff received -
canward fleet status --json | grep -q '"unchecked":0,"gaps":0'
echo "# $(wc -l <expected) alerts in $(wc -l <received) frames"
