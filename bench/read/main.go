// Command read times reading every frame of a capture, and prints the best run as a JSON line.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"
	"time"

	"github.com/canward/canward/capture"
)

func main() {
	job := flag.String("job", "read", "the job's name in the output")
	runs := flag.Int("runs", 5, "how many times to read the capture")
	flag.Parse()

	rows, best := 0, math.Inf(1)
	for range *runs {
		start := time.Now()
		var err error
		if rows, err = countFrames(flag.Arg(0)); err != nil {
			log.Fatal(err)
		}
		best = min(best, time.Since(start).Seconds())
	}
	if err := json.NewEncoder(os.Stdout).Encode(map[string]any{"job": *job, "peer": "canward", "rows": rows, "seconds": best}); err != nil {
		log.Fatal(err)
	}
}

func countFrames(path string) (count int, err error) {
	reader, err := capture.Open(path, capture.Options{Warn: func(message string) { log.Print(message) }, Stdin: os.Stdin})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for frames, err := range reader.Batches() {
		if err != nil {
			return 0, err
		}
		count += len(frames)
	}
	return count, nil
}
