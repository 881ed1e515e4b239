package capture_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/canward/canward/capture"
)

func ExampleReader_Batches() {
	const table = "Time (ms);CAN ID;Data;Label\n12,5;0x316;05 21;normal\n13,0;0x000;00 00;DoS\n"
	reader, err := capture.NewReader(strings.NewReader(table), "trip.csv", capture.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()
	for frames, err := range reader.Batches() {
		if err != nil {
			fmt.Println(err)
			return
		}
		for _, frame := range frames {
			fmt.Printf("%d ns %s %X %s\n", frame.Time, frame.Key(), frame.Payload(), frame.Label)
		}
	}
	// Output:
	// 12500000 ns 316 0521 normal
	// 13000000 ns 000 0000 flooding
}
