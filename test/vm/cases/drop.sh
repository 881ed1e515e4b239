# With --drop, the flagged frames and no others are missing on the far side.
record vcan0 received
record vcan1 far
start vcan0 --forward vcan1 --drop --max-delay 1m # an emulated processor can be very slow
play attack.log
logged received "$(wc -l <attack.log)"
stop

as_detect received
frames received | paste verdicts - | awk '$1 == "normal" { print $2 }' >clean
logged far "$(wc -l <clean)"
frames far | diff clean -
(($(counted withheld) == $(grep -vc normal verdicts)))
echo "# $(counted withheld) withheld of $(wc -l <received)"
