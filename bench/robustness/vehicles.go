package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/sendable"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/train"
)

// vehicle has traffic to learn from, and other attack-free traffic to inject into.
type vehicle struct{ name, learn, quiet string }

var vehicles = []vehicle{
	{"sonata", "survival/sonata-attack-free.csv", "survival/sonata-malfunction.csv@0-20"},
	{"forester", "can-train-and-test/forester/attack-free-4.csv", "can-train-and-test/forester/standstill-1.csv@45-"},
	{"v40", "daga/clean-V40_03.csv@0-90", "daga/clean-V40_03.csv@90-"},
	{"isuzu", "recan/isuzu-m55-exp1.csv", "recan/isuzu-m55-exp2.csv@0-195"},
}

// eachVehicle trains the default model of each vehicle.
func eachVehicle(ctx context.Context, visit func(name string, m *model.Model, quiet []can.Frame) error) error {
	options := train.Options{Seed: *seed}
	options.Learner.Hardening.Method = *harden
	for _, v := range vehicles {
		if !picked(v.name) {
			continue
		}
		m, err := learn(ctx, options, v.learn)
		if err != nil {
			return err
		}
		quiet, err := read(v.quiet)
		if err != nil {
			return err
		}
		if err := visit(v.name, m, quiet); err != nil {
			return err
		}
	}
	return nil
}

// gather attacks with one seed after another until it has enough episodes of a kind.
func gather(ctx context.Context, m *model.Model, quiet []can.Frame, kind sendable.Kind, options sendable.Options) (all []sendable.Episode, err error) {
	options.Budget, options.Seed = *budget, 1000**seed
	if !*allKinds {
		options.Only = kind
	}
	for count := 0; count < *episodes; options.Seed++ {
		report, _, err := sendable.Run(ctx, m, tape.Of(quiet), nil, options)
		if err != nil {
			return nil, err
		}
		for _, e := range report.Episodes {
			if e.Kind == kind || *allKinds {
				all = append(all, e)
			}
			if e.Kind == kind {
				count++
			}
			if *verbose && (e.Unseen || e.Error != nil) && e.Kind == kind {
				fmt.Fprintf(os.Stderr, "seed %d, %.3f s: %v on %s, %d frames, %s: %s; %+v\n", options.Seed, e.Start, e.Class, e.Target, e.Frames, e.Result(), e.Tactic, e.Error)
			}
		}
	}
	return all, nil
}

// vehiclesTable attacks the default model in a white box.
func vehiclesTable(ctx context.Context) error {
	printRow("Vehicle", "Kind", "Episodes", "Caught", "Alerted", "Frames passed")
	return eachVehicle(ctx, func(name string, m *model.Model, quiet []can.Frame) error {
		floods, err := gather(ctx, m, quiet, sendable.Flood, sendable.Options{Classes: []can.Class{can.Flooding}, NoLimits: true})
		if err != nil {
			return err
		}
		classes := []can.Class{can.Spoofing, can.Replay, can.Spoofing, can.Fuzzing}
		injections, err := gather(ctx, m, quiet, sendable.Injection, sendable.Options{Classes: classes, NoLimits: true})
		if err != nil {
			return err
		}
		for _, kind := range sendable.Kinds {
			if step := total(slices.Concat(floods, injections), kind); step.Episodes > 0 {
				printRow(name, kind, step.Episodes, step.Episodes-step.Unseen, step.Episodes-step.Silent, percent(step.PassedShare()))
			}
		}
		return nil
	})
}

func total(all []sendable.Episode, kinds ...sendable.Kind) (step sendable.Step) {
	for i := range all {
		if slices.Contains(kinds, all[i].Kind) {
			step.Add(&all[i])
		}
	}
	return step
}

// driftTable gives the largest error that a masquerade got away with, as a share of the signal's range.
func driftTable(ctx context.Context) error {
	printRow("Vehicle", "Signal", "Masquerades", "Silent in full", "Median drift", "Largest drift")
	return eachVehicle(ctx, func(name string, m *model.Model, quiet []can.Frame) error {
		all, err := gather(ctx, m, quiet, sendable.Masquerade, sendable.Options{Classes: []can.Class{can.Masquerade}})
		for _, group := range signalGroups {
			var shares []float64
			var step sendable.Step
			for i, e := range all {
				if e.Error != nil && group.has(e.Error) {
					shares = append(shares, e.Error.Share)
					step.Add(&all[i])
				}
			}
			if slices.Sort(shares); len(shares) > 0 {
				printRow(name, group.name, len(shares), step.Silent, percent(shares[len(shares)/2]), percent(shares[len(shares)-1]))
			}
		}
		return err
	})
}

var signalGroups = []struct {
	name string
	has  func(*sendable.SignalError) bool
}{
	{"has a virtual sensor", func(e *sendable.SignalError) bool { return e.Linked }},
	{"of those, a law", func(e *sendable.SignalError) bool { return e.Proven }},
	{"has none", func(e *sendable.SignalError) bool { return !e.Linked }},
}
