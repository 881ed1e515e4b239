package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/lines"
)

var (
	// companions are the files that are kept beside logs.
	companions = []string{".json", ".dbc", ".md", ".pdf", ".model", ".html", ".ini", ".cfg", ".xml", ".yaml", ".png", ".jpg"}
	// A CANedge numbers its sessions and splits, and its clock may have been reset.
	canedgeName = regexp.MustCompile(`\d{8}[/\\_]\d{8}(-[0-9A-Fa-f]+)?\.(?i:mf4)`)
	number      = regexp.MustCompile(`\d+`)
)

type part struct {
	path  string
	start int64
}

// listFiles returns a file, or a folder's captures in recording order, and their size.
func listFiles(path string, options Options) (paths []string, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, &fs.PathError{Op: "open", Path: path, Err: errors.Unwrap(err)}
	}
	if !info.IsDir() {
		return []string{path}, info.Size(), nil
	}
	parts, size, err := findParts(path, options)
	if err != nil {
		return nil, 0, err
	}
	if len(parts) == 0 {
		return nil, 0, fmt.Errorf("%s: the folder holds no captures", path)
	}
	slices.SortFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(sortName(a.path), sortName(b.path)), cmp.Compare(a.path, b.path))
	})
	undated := slices.ContainsFunc(parts, func(p part) bool { return p.start < lines.EarliestDate })
	numbered := !slices.ContainsFunc(parts, func(p part) bool { return !canedgeName.MatchString(p.path) })
	if !undated && !numbered {
		slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.start, b.start) })
	}
	for _, p := range parts {
		paths = append(paths, p.path)
	}
	return paths, size, nil
}

// sortName pads numbers, so that log2 comes before log10.
func sortName(path string) string {
	return number.ReplaceAllStringFunc(strings.ToLower(path), func(digits string) string { return fmt.Sprintf("%020s", digits) })
}

func findParts(folder string, options Options) (parts []part, size int64, err error) {
	// The separator makes the walk enter a folder that is a symbolic link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := strings.ToLower(entry.Name())
		hidden := strings.HasPrefix(name, ".") || name == "system volume information"
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || slices.Contains(companions, filepath.Ext(strings.TrimSuffix(name, ".gz"))) {
			return nil
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		start, err := startOf(path, options)
		if errors.Is(err, ErrNotCapture) || errors.Is(err, errEmpty) || errors.Is(err, errCutEarly) {
			options.Warn(fmt.Sprintf("left out %v", err))
			return nil
		}
		parts, size = append(parts, part{path, start}), size+info.Size()
		return err
	})
	return parts, size, err
}

// startOf returns when a file's recording began. A fault past its start is left for the reading to report.
func startOf(path string, options Options) (int64, error) {
	reader, err := Open(path, Options{SkipBadLines: true, Columns: options.Columns})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	start := reader.file.start
	var first [1]can.Frame
	if n, _ := reader.Read(first[:]); n == 0 {
		return lines.EarliestDate, nil
	}
	return start + first[0].Time, nil
}
