# Training listens to the bus for as long as it is told.
fails canward train vcan0 --for 1s -o none.model 2>notices
grep -q 'no frame came' notices

canward train vcan0 --for 8s --learner tree --features raw -o live.model >card &
trainer=$!
await more_receivers vcan0 0
head -n 3000 drive.log >short
play short
wait "$trainer"
canward detect -m live.model short
grep -q '3,000 frames' card
