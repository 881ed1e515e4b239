package neural

import (
	"context"
	"fmt"

	"github.com/canward/canward/internal/learn"
)

// DefaultWindow is the number of consecutive samples that suits the LSTM.
const DefaultWindow = 4

// Learner is the settings of a net that scales its own input.
type Learner struct {
	Kind Kind
	// Epochs is the number of passes over the table; zero chooses by its size.
	Epochs int
	// Window is the number of samples in a row, oldest first. The LSTM reads one per step.
	Window int
}

func (l Learner) String() string {
	if l.Epochs == 0 {
		return string(l.Kind)
	}
	return fmt.Sprintf("%s, %d epochs", l.Kind, l.Epochs)
}

// Fit trains a new net.
func (l Learner) Fit(ctx context.Context, table *learn.Table, run learn.Run) (learn.Classifier, error) {
	net, err := l.Untrained(table, run.Seed)
	if err == nil {
		net, err = l.Schedule(table).Train(ctx, net, table, run)
	}
	if err != nil {
		return nil, err
	}
	return net, nil
}

// Untrained returns the net that Fit starts from: scaled to the table, and
// unable to predict a class that has no rows in it.
func (l Learner) Untrained(table *learn.Table, seed uint64) (*Net, error) {
	if err := table.Check(); err != nil {
		return nil, err
	}
	architecture := Architecture{Kind: l.Kind, Width: table.Width, Classes: table.Classes}
	switch l.Kind {
	case CNN:
		architecture.Padding = FullPadding(table.Width)
	case LSTM:
		architecture.Steps = max(1, l.Window)
	}
	net, err := New(architecture, seed)
	if err != nil {
		return nil, err
	}
	if net.scaling, err = standardScaling(table); err != nil {
		return nil, err
	}
	present := make([]bool, table.Classes)
	for i, class := range table.Y {
		present[class] = present[class] || table.Weight(i) > 0
	}
	for class := range present {
		if !present[class] {
			net.ruleOut(class)
		}
	}
	return net, nil
}

// Schedule returns the schedule that Fit follows. Unless Epochs is set it has 30
// epochs: more on a small table, and each cut short on a large one.
func (l Learner) Schedule(table *learn.Table) Schedule {
	const (
		usualEpochs   = 30
		fewestBatches = 2000
		mostRows      = 5_000_000
	)
	// An annealed rate can start higher than a constant one.
	schedule := Schedule{Epochs: l.Epochs, Rate: 5 * DefaultRate, Anneal: true}
	if l.Epochs == 0 {
		schedule.Epochs = max(usualEpochs, fewestBatches/(table.Len()/BatchSize+1))
		schedule.EpochRows = mostRows / schedule.Epochs
	}
	return schedule
}
