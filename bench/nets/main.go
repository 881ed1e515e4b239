// Command nets is canward's half of bench/peers/nets.py and nets_agree.py, which run it:
//
//	nets time|trace FOLDER
//
// FOLDER holds the table that both sides work on, as little-endian arrays.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/canward/canward/internal/learn"
)

const width, classes = 67, 4

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "nets:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 || args[0] != "time" && args[0] != "trace" {
		return errors.New("usage: nets time|trace FOLDER")
	}
	if args[0] == "time" {
		return timeAll(args[1])
	}
	return traceAll(args[1])
}

// readTable reads NAME.f32 and the labels, as rows of a window of frames.
func readTable(folder, name string, window int) (*learn.Table, error) {
	raw, err := os.ReadFile(filepath.Join(folder, name+".f32"))
	if err != nil {
		return nil, err
	}
	frames := make([]float32, len(raw)/4)
	if _, err := binary.Decode(raw, binary.LittleEndian, frames); err != nil {
		return nil, err
	}
	labels, err := os.ReadFile(filepath.Join(folder, "labels.u8"))
	if err != nil {
		return nil, err
	}
	table := &learn.Table{Y: labels[window-1:], Width: width * window, Classes: classes}
	for i := range table.Y {
		table.X = append(table.X, frames[i*width:(i+window)*width]...)
	}
	return table, nil
}
