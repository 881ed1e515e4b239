package tree

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

// Candidates is how many columns a node chooses among: a number, or one of the rules below.
type Candidates int

// The rules for Candidates, by the table's width.
const (
	AllColumns Candidates = -iota
	SquareRoot
	Log2
)

var candidateRules = []string{"all", "sqrt", "log2"}

func (c Candidates) of(width int) int {
	switch c {
	case AllColumns:
		return width
	case SquareRoot:
		return int(math.Sqrt(float64(width)))
	case Log2:
		return max(1, int(math.Log2(float64(width))))
	}
	return min(int(c), width)
}

func (c Candidates) String() string {
	if c <= AllColumns && c >= Log2 {
		return candidateRules[-c]
	}
	return strconv.Itoa(int(c))
}

// ParseCandidates is the inverse of String.
func ParseCandidates(text string) (Candidates, error) {
	if rule := slices.Index(candidateRules, text); rule >= 0 {
		return Candidates(-rule), nil
	}
	if number, err := strconv.Atoi(text); err == nil && number > 0 {
		return Candidates(number), nil
	}
	return 0, errors.New("want all, sqrt, log2 or a number of columns")
}

// Growth is the limits on each tree of a Forest.
type Growth struct {
	Depth      int // 0 is no limit
	MinLeaf    int // the fewest rows in a leaf
	MinSplit   int // the fewest rows in a node that is split
	Candidates Candidates
}

// Forest is trees that are grown apart and averaged. By its settings it is one
// decision tree, a random forest or extra trees.
type Forest struct {
	Growth
	Trees      int
	Bootstrap  bool // each tree draws its own rows, with replacement
	RandomCuts bool // each candidate column offers one random threshold
}

// DefaultTree returns the ensemble paper's decision tree.
func DefaultTree() Forest {
	return Forest{Trees: 1, Growth: Growth{Depth: 20, MinLeaf: 1, MinSplit: 2, Candidates: Log2}}
}

// DefaultForest returns the ensemble paper's random forest.
func DefaultForest() Forest {
	return Forest{Trees: 100, Bootstrap: true, Growth: Growth{Depth: 20, MinLeaf: 2, MinSplit: 5, Candidates: SquareRoot}}
}

// DefaultExtraTrees returns scikit-learn's extra trees: the paper gives no settings for them.
func DefaultExtraTrees() Forest {
	return Forest{Trees: 100, RandomCuts: true, Growth: Growth{MinLeaf: 1, MinSplit: 2, Candidates: SquareRoot}}
}

func (f Forest) String() string {
	name, depth := fmt.Sprintf("random forest (%d trees, ", f.Trees), "any depth"
	if f.RandomCuts {
		name = fmt.Sprintf("extra trees (%d trees, ", f.Trees)
	} else if f.Trees == 1 && !f.Bootstrap {
		name = "decision tree ("
	}
	if f.Depth > 0 {
		depth = fmt.Sprintf("depth %d", f.Depth)
	}
	return fmt.Sprintf("%s%s, minimum leaf %d, minimum split %d, candidates %v)", name, depth, f.MinLeaf, f.MinSplit, f.Candidates)
}

// Check reports the settings that are out of range.
func (f Forest) Check() error {
	return errors.Join(
		inRange("trees", f.Trees, 1, 100_000),
		inRange("depth", f.Depth, 0, DepthLimit),
		inRange("minimum leaf", f.MinLeaf, 1, 1e9),
		inRange("minimum split", f.MinSplit, 2, 1e9),
		inRange("candidates", int(f.Candidates), int(Log2), learn.MaxWidth),
	)
}

type forestWorker struct {
	rule   *giniRule
	grower *grower[uint16, giniNode]
	rows   []entry
}

// Fit implements learn.Learner.
func (f Forest) Fit(ctx context.Context, table *learn.Table, run learn.Run) (learn.Classifier, error) {
	if err := errors.Join(f.Check(), table.Check()); err != nil {
		return nil, err
	}
	data, tags := newBinned[uint16](table, giniBins), weightTags(table)
	if f.Depth == 0 {
		f.Depth = DepthLimit
	}
	crew := learn.NewCrew(func() *forestWorker {
		rule := newGiniRule(data, table.Classes, f.Growth, f.RandomCuts)
		return &forestWorker{rule, newGrower(data, rule, f.Depth), make([]entry, table.Len())}
	})
	model := AveragedTrees{Width: table.Width, Classes: table.Classes, Trees: make([]Tree, f.Trees), Leaves: make([]Shares, f.Trees)}
	gains := make([][]float64, f.Trees)
	var (
		reporting sync.Mutex
		done      int
	)
	crew.Each(f.Trees, func(w *forestWorker, i int) {
		if ctx.Err() != nil {
			return
		}
		random := run.Random(i)
		rows := drawRows(w.rows, tags, f.Bootstrap, random)
		model.Trees[i] = w.grower.grow(w.rule.root(rows, random), rows)
		model.Leaves[i], gains[i] = w.rule.leaves, learn.Shares(slices.Clone(w.grower.gains))
		reporting.Lock()
		defer reporting.Unlock()
		done++
		run.Report(done, f.Trees)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	model.Importances = learn.SumShares(gains)
	return newAveraged(model), nil
}

// weightTags returns each row's weight, as a whole number, above its class.
// Their sum fits in 31 bits even if a bootstrap draws every row as often as it can.
func weightTags(table *learn.Table) []uint32 {
	scale := 1.0
	if table.Weights != nil {
		total := 0.0
		for _, weight := range table.Weights {
			total += float64(weight)
		}
		scale = min((1<<31/mostDraws)/2/total, (1<<(32-classBits)/mostDraws-1)/float64(slices.Max(table.Weights)))
	}
	tags := make([]uint32, table.Len())
	for i, class := range table.Y {
		tags[i] = uint32(math.Ceil(float64(table.Weight(i))*scale))<<classBits | uint32(class)
	}
	return tags
}

const mostDraws = 8

// draws maps a random byte to how often a bootstrap draws one row. In a large
// table that follows the Poisson distribution of mean 1, which needs no shuffling.
var draws = func() (table [256]uint8) {
	rest := table[:]
	for count, share := range []int{94, 94, 47, 16, 4, 1} {
		for i := range share {
			rest[i] = uint8(count)
		}
		rest = rest[share:]
	}
	return table
}()

// drawRows returns, in dst, the entries of the rows that one tree learns from.
func drawRows(dst []entry, tags []uint32, bootstrap bool, random *rand.Rand) []entry {
	n := 0
	var dice uint64
	for row, tag := range tags {
		weight := tag >> classBits
		if bootstrap {
			if row%8 == 0 {
				dice = random.Uint64()
			}
			weight *= uint32(draws[uint8(dice)])
			dice >>= 8
		}
		dst[n] = treeops.NewEntry(row, weight<<classBits|uint32(uint8(tag)))
		n += int((-weight) >> 31)
	}
	if n == 0 && bootstrap { // a tiny table can draw nothing
		return drawRows(dst, tags, false, random)
	}
	return dst[:n]
}
