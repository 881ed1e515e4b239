package train

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/base/console"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/learn"
)

// A shorter capture shows the slowest messages a few dozen times at most, and little of what the vehicle does.
const trustedDuration = time.Minute - time.Second

func (t *trainer) finishCard(learner learn.Learner, table *learn.Table, classes []can.Class) (card model.Card, err error) {
	card = t.card
	card.Learner, card.Seed, card.Injected = fmt.Sprint(learner), t.Seed, !t.NoInject
	card.Rows = map[can.Class]int{}
	for _, class := range table.Y {
		card.Rows[classes[class]]++
	}
	if t.recipe.Untimed {
		card.Duration, card.HeldOut = 0, 0
	} else {
		card.Warnings = t.warnings()
	}
	card.Settings, err = json.Marshal(t.Learner)
	return card, err
}

func (t *trainer) warnings() (warnings []string) {
	if t.card.Duration < trustedDuration {
		warnings = append(warnings, fmt.Sprintf("%v of traffic is too short to trust: expect false alarms and missed masquerades; "+
			"several minutes of varied driving are better", t.card.Duration.Round(time.Second/10)))
	}
	if r := t.card.Readiness; r != nil && r.Alerts > 0 {
		warnings = append(warnings, fmt.Sprintf("a model of the earlier traffic raised %s in the last %v, so expect false alerts; record more",
			console.Plural(r.Alerts, "alert"), r.Later.Round(time.Second)))
	}
	for _, bus := range t.corpus.profile.Buses {
		if bus.Strays != nil {
			warnings = append(warnings, fmt.Sprintf("the logger writes %.0f%% of the frames of %s under the ID of the frame before; "+
				"those that look like them are passed over, so mend the logger and train again", 100*bus.Strays.Share, bus.Name))
		}
	}
	for _, stretch := range t.card.LeftOut {
		warnings = append(warnings, "left out, since it looks attacked: "+stretch)
	}
	return warnings
}
