// Command suite scores canward's detection on public captures, and prints Markdown tables.
//
//	go run ./bench/suite [-learner NAME] [-harden HOW] [-seed N] [PART...]
//
// The parts are suite (the default), floor, crossed, injected, life, dbc, circumstances, steady,
// drives, redrawn, hurried, spliced, forged, takeovers, masquerades, learners and sensitivity.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/canward/canward/internal/train"
)

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.samples, "samples", cmp.Or(os.Getenv("CANWARD_SAMPLES"), "../shared"), "the folder that holds data/suite.tsv")
	flag.StringVar(&b.options.Learner.Name, "learner", "", "as for canward train")
	flag.StringVar(&b.options.Learner.Hardening.Method, "harden", "", "as for canward train")
	flag.Uint64Var(&b.options.Seed, "seed", 1, "as for canward train")
	flag.StringVar(&b.part, "part", "tune", "the rows of drives.tsv to take: tune or reserve")
	flag.StringVar(&b.only, "only", "", "take only the rows whose vehicle and group hold this text")
	flag.BoolVar(&b.verbose, "v", false, "print each alert and notice")
	flag.Parse()
	parts := map[string]func(){
		"suite": b.suite, "floor": b.floor, "crossed": b.crossed, "injected": b.injected, "life": b.life, "dbc": b.databases, "circumstances": b.circumstances, "steady": b.steady,
		"drives": b.drives, "redrawn": b.redrawn, "hurried": b.hurried, "spliced": b.spliced, "forged": b.forged, "takeovers": b.takeovers, "masquerades": b.masquerades, "learners": b.learners, "sensitivity": b.sensitivity,
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"suite"}
	}
	for _, name := range names {
		part, ok := parts[name]
		if !ok {
			log.Fatalf("no part %q", name)
		}
		part()
		fmt.Println()
	}
}

type bench struct {
	samples    string
	options    train.Options
	part, only string
	verbose    bool
}

// table returns the rows of one of the samples' tables, each with at least five cells.
func (b *bench) table(folder, name string) (rows [][]string) {
	text := must(os.ReadFile(filepath.Join(b.samples, folder, name)))
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		rows = append(rows, append(strings.Split(strings.TrimSpace(line), "\t"), ""))
	}
	return rows
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func line(cells ...any) {
	for _, cell := range cells {
		switch value := cell.(type) {
		case float64:
			if cell = "–"; !math.IsNaN(value) {
				cell = fmt.Sprintf("%.3f", value)
			}
		case time.Duration:
			if cell = "–"; value >= 0 {
				cell = fmt.Sprint(value.Round(time.Millisecond).Milliseconds(), " ms")
			}
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}
