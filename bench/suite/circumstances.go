package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/canward/canward/internal/attack/circumstance"
)

const attacksPerKind = 3

// circumstanceRows score only traffic that has no attack of its own.
var circumstanceRows = []row{
	{vehicle: "sonata", learn: "survival/sonata-attack-free.csv", score: "survival/sonata-flooding.csv@0-20 survival/sonata-fuzzy.csv@0-20 survival/sonata-malfunction.csv@0-20"},
	{vehicle: "forester", learn: forester + "attack-free-4.csv", score: forester + "standstill-1.csv@45- " + forester + "masquerade-timed-4.csv@10-"},
	{vehicle: "v40", learn: "daga/clean-V40_03.csv@0-90", score: "daga/clean-V40_03.csv@90-"},
	{vehicle: "crysys", learn: "crysys/trace-48.csv crysys/trace-1.log.zst", score: "crysys/trace-2.log.zst crysys/S-1-1-benign.log"},
	{vehicle: "isuzu", learn: "recan/isuzu-m55-exp1.csv", score: "recan/isuzu-m55-exp2.csv"},
}

// circumstances counts the crossings in which an attack that is caught alone is still caught.
// Here -only takes the first parts of a crossing's name, as -v prints it.
func (b *bench) circumstances() {
	options := circumstance.Options{Seed: b.options.Seed, Attacks: attacksPerKind, Only: circumstance.Filter(b.only)}
	var crossings []circumstance.Crossing
	var vehicles []string
	for _, r := range circumstanceRows {
		if !options.Only.Picks(r.vehicle) {
			continue
		}
		vehicle := circumstance.Vehicle{Name: r.vehicle, Model: b.learn(r.learn)}
		for _, recording := range b.readAll(r.score) {
			vehicle.Drives = append(vehicle.Drives, recording.Frames)
		}
		crossings, vehicles = append(crossings, must(vehicle.Cross(options))...), append(vehicles, r.vehicle)
	}
	header(slices.Concat([]string{"Attack"}, circumstance.Names(), []string{"all"})...)
	for _, kind := range circumstance.Kinds() {
		crossingLine(kind, crossings, func(c *circumstance.Crossing) bool { return c.Kind == kind })
	}
	for _, vehicle := range vehicles {
		crossingLine("all on the "+vehicle, crossings, func(c *circumstance.Crossing) bool { return strings.HasPrefix(c.Name, vehicle+"/") })
	}
	all := crossingLine("**all**", crossings, func(c *circumstance.Crossing) bool {
		if !c.Caught && b.verbose {
			log.Print("  missed ", c)
		}
		return true
	})
	if all.tried == 0 {
		log.Fatalf("no crossing's name starts with %q", b.only)
	}
	fmt.Printf("\nWhat is caught alone is caught in %.1f%% of the crossings.\n", 100*float64(all.caught)/float64(all.tried))
}

func crossingLine(title string, crossings []circumstance.Crossing, counts func(*circumstance.Crossing) bool) (all catch) {
	catches := map[string]catch{}
	for i := range crossings {
		if c := &crossings[i]; counts(c) {
			one := catch{tried: 1}
			if c.Caught {
				one.caught = 1
			}
			all.add(one)
			one.add(catches[c.Circumstance])
			catches[c.Circumstance] = one
		}
	}
	cells := []any{title}
	for _, name := range circumstance.Names() {
		cells = append(cells, catches[name])
	}
	line(append(cells, all)...)
	return all
}
