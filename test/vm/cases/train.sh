# Training listens to the bus for as long as it is told.
fails canward train vcan0 --for 1s -o none.model 2>notices
grep -q 'no frame came' notices

canward train vcan0 --for 12s --learner tree -o live.model &
trainer=$!
await more_receivers vcan0 0
play drive.log
wait "$trainer"
canward detect -m live.model drive.log
