package canward_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/canward/canward"
	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
)

// drive makes up a bus with two messages. From forgeFrom on, each frame of ID 316 has a forged one behind it.
func drive(length, forgeFrom time.Duration) (frames []can.Frame) {
	for tick := range length / (10 * time.Millisecond) {
		at := tick * 10 * time.Millisecond
		engine := can.Frame{Time: int64(at), ID: 0x316, Len: 4, Data: [can.MaxLen]byte{0x05, 0x21, 0, byte(tick % 16)}}
		frames = append(frames, engine)
		if at >= forgeFrom {
			engine.Time, engine.Data[1] = int64(at+5*time.Millisecond), 0xFF
			frames = append(frames, engine)
		}
		frames = append(frames, can.Frame{Time: int64(at + 7*time.Millisecond), ID: 0x43F, Len: 2})
	}
	return frames
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func save(path string, frames []can.Frame) string {
	writer, err := capture.Create(path, capture.WriteOptions{})
	check(err)
	check(errors.Join(writer.Write(frames, nil), writer.Close()))
	return path
}

func Example() {
	folder, err := os.MkdirTemp("", "canward")
	check(err)
	defer os.RemoveAll(folder)
	normal := save(filepath.Join(folder, "drive.log"), drive(time.Minute, time.Hour))
	suspect := save(filepath.Join(folder, "suspect.log"), drive(10*time.Second, 8*time.Second))

	trained, err := canward.Train(context.Background(), canward.TrainOptions{}, normal)
	check(err)
	check(trained.Save(filepath.Join(folder, "car.model")))

	model, err := canward.Load(filepath.Join(folder, "car.model"))
	check(err)
	alerts, err := model.Detect(context.Background(), suspect, canward.DetectOptions{})
	check(err)
	for _, alert := range alerts {
		fmt.Println(time.Duration(alert.Start).Round(time.Second), alert.Class, alert.Reason)
	}
	// Output:
	// 8s spoofing ID 316 sent every 5 ms; normally every 10 ms; has byte 1 at FF, after 21; has its counter (byte 3 mask 0F) standing at 7
}

// A gateway passes on only the frames that are normal.
func ExampleDetector() {
	model, err := canward.TrainFrames(context.Background(), canward.TrainOptions{}, drive(time.Minute, time.Hour))
	check(err)
	detector, err := model.NewDetector(canward.DetectorOptions{OnAlert: func(alert canward.Alert) {
		fmt.Println("alert", alert.Number, "on", alert.IDs, "open:", alert.Open)
	}})
	check(err)

	passed, verdict := 0, make([]canward.Verdict, 1)
	for _, frame := range drive(10*time.Second, 8*time.Second) {
		check(detector.Check([]can.Frame{frame}, verdict))
		if verdict[0].Class == can.Normal {
			passed++
		}
	}
	check(detector.Finish())
	fmt.Println(passed, "frames passed")
	// Output:
	// alert 1 on [316] open: true
	// alert 1 on [316] open: false
	// 2002 frames passed
}
