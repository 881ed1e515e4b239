package canward_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward"
	"github.com/canward/canward/can"
)

func TestAStreamWithAGapAndAQuietEnd(t *testing.T) {
	trained, err := canward.TrainFrames(t.Context(), canward.TrainOptions{}, drive(20*time.Second, time.Hour))
	check(err)
	path := t.TempDir() + "/car.model"
	check(trained.Save(path))
	file, err := os.Open(path)
	check(err)
	defer file.Close()
	model, err := canward.Read(file)
	check(err)
	if warnings := model.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "too short") {
		t.Errorf("warnings %q", warnings)
	}

	var open []bool
	detector, err := model.NewDetector(canward.DetectorOptions{OnAlert: func(alert canward.Alert) { open = append(open, alert.Open) }})
	check(err)
	// ID 43F is lost for two seconds, which would be a suppression but for the gaps.
	for _, frame := range drive(10*time.Second, 8*time.Second) {
		if at := time.Duration(frame.Time); frame.ID == 0x43F && at > 3*time.Second && at < 5*time.Second {
			detector.Gap()
			continue
		}
		check(detector.Check([]can.Frame{frame}, make([]canward.Verdict, 1)))
	}
	if detector.Advance(int64(13 * time.Second)); !slices.Equal(open, []bool{true, false}) {
		t.Errorf("alerts went %v, want the spoof's alone to open and close", open)
	}
}
