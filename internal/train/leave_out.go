package train

import (
	"fmt"
	"path/filepath"

	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
	"github.com/canward/canward/internal/train/screen"
)

// With more of the frames left out, what remains cannot be told to be the normal part.
const mostLeftOut = 0.75

// leaveOutAttacks returns each of a bus's runs without the stretches that look attacked, which it lists on the card.
// An update has had the old model judge its traffic, and the papers' features learn captures as they are.
func (c *corpus) leaveOutAttacks(bus *profile.Bus, runs []*run) [][]infer.Stretch {
	var stretches []infer.Stretch
	for _, r := range runs {
		stretches, c.readFrames = append(stretches, r.frames), c.readFrames+len(r.frames)
	}
	if c.Update != nil || !c.method.policy().novelty {
		return screen.Without(stretches, nil)
	}
	suspects := screen.Find(bus, stretches)
	for _, s := range suspects {
		r := runs[s.Stretch]
		c.leftOutFrames += s.To - s.From
		c.card.LeftOut = append(c.card.LeftOut, fmt.Sprintf("%s, %s to %s on %s: %s",
			filepath.Base(r.capture), detect.Seconds(r.frames[s.From].Time), detect.Seconds(r.frames[s.To-1].Time), r.name, s.Reason))
	}
	return screen.Without(stretches, suspects)
}

func (c *corpus) checkLeftOut() error {
	if float64(c.leftOutFrames) <= mostLeftOut*float64(c.readFrames) {
		return nil
	}
	return fmt.Errorf("most of the traffic looks attacked, so nothing was learned; the first such stretch is %s", c.card.LeftOut[0])
}
