// Importer is a module of its own that learns one capture and prints the alerts in another.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/canward/canward"
)

func main() {
	model, err := canward.Train(context.Background(), canward.TrainOptions{Seed: 1}, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	alerts, err := model.Detect(context.Background(), os.Args[2], canward.DetectOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, alert := range alerts {
		fmt.Println(alert.Class, alert.Reason)
	}
}
