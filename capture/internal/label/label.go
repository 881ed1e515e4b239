// Package label maps the words and file names of public data sets onto classes.
package label

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/canward/canward/can"
)

var (
	normalWords = []string{
		"normal", "benign", "r", "false", "no", "n", "ok", "none", "clean", "genuine", "legitimate", "legit",
		"regular", "ambient", "good", "attackfree", "noattack", "nonattack", "falsch", "faux", "falso",
	}
	attackWords = []string{
		"attack", "t", "true", "yes", "y", "anomaly", "anomalous", "abnormal", "malicious", "injected",
		"injection", "intrusion", "attacked", "wahr", "vrai", "verdadero", "vero",
	}
)

// kinds are tried in order: ROAD's fuzzing_attack_masquerade would be a masquerade.
var kinds = []struct {
	class can.Class
	stems []string
}{
	{can.Masquerade, []string{"masquerad", "impersonat"}},
	{can.Suppression, []string{"suppress", "suspension"}},
	{can.Flooding, []string{"flood", "denialofservice", "dosattack"}},
	{can.Fuzzing, []string{"fuzz"}},
	{can.Replay, []string{"replay"}},
	{can.Spoofing, []string{"spoof", "malfunction"}},
	{can.Diagnostic, []string{"diagnostic"}},
	{can.BusErrors, []string{"buserrors"}},
}

var (
	dos        = regexp.MustCompile(`(^|[^a-z])d?dos([^a-z]|$)`)
	separators = strings.NewReplacer(" ", "", "-", "", "_", "", ".", "")
)

// Parse returns the class that a label names. It is can.Attack for a label
// that does not give the kind, and for a word that is not known.
func Parse(word string) (class can.Class, known bool) {
	word = width.Fold.String(word)
	if number, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64); err == nil {
		if number == 0 || math.IsNaN(number) {
			return can.Normal, true
		}
		return can.Attack, number == 1
	}
	joined := separators.Replace(strings.ToLower(word))
	if joined == "" || slices.Contains(normalWords, joined) {
		return can.Normal, true
	}
	class = kindIn(word)
	return class, class != can.Attack || slices.Contains(attackWords, joined)
}

// OfFile returns the kind of attack that a file's name gives, or else can.Attack.
func OfFile(path string) can.Class { return kindIn(filepath.Base(path)) }

func kindIn(text string) can.Class {
	text = strings.ToLower(text)
	joined := separators.Replace(text)
	for _, kind := range kinds {
		named := slices.ContainsFunc(kind.stems, func(stem string) bool { return strings.Contains(joined, stem) })
		if named || kind.class == can.Flooding && dos.MatchString(text) {
			return kind.class
		}
	}
	return can.Attack
}

// IsCut reports whether word is only the start of a label, given those seen before it.
func IsCut(word string, seen []string) bool {
	if slices.Contains(seen, word) {
		return false
	}
	if _, known := Parse(word); !known {
		seen = slices.Concat(seen, normalWords, attackWords)
		for class := range can.Class(can.ClassCount) {
			seen = append(seen, class.String())
		}
	}
	return slices.ContainsFunc(seen, func(whole string) bool {
		return len(whole) > len(word) && strings.EqualFold(whole[:len(word)], word)
	})
}
