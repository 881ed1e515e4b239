package verdicts

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/base/tabular"
)

// "label" and "class" are not among the headings: beside other columns they may well be the truth.
var (
	verdictHeadings = []string{"verdict", "prediction", "predicted", "pred", "y_pred", "predicted_label"}
	scoreHeadings   = []string{"score", "attack_score", "anomaly_score", "y_score", "probability", "proba", "prob"}
)

// maxTitleLines is how many lines may stand above the header or the first value.
const maxTitleLines = 10

// Load reads a file of one value a line, or a table in CSV or Parquet.
func Load(path string, options Options) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := textOf(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := parser{File: File{name: path}, bareScores: options.BareScores}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<16), 1<<20)
	lines.Split(scanLines)
	for lines.Scan() {
		if p.line++; slices.ContainsFunc(lines.Bytes(), isContent) {
			if err := p.parse(lines.Bytes()); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return nil, fmt.Errorf("%s:%d: %w", path, p.line+1, lines.Err())
	case p.layout == nil && p.firstErr != nil:
		return nil, p.firstErr
	}
	return &p.File, p.settle(options.Threshold)
}

func isContent(c byte) bool { return c != ' ' && c != '\t' && c != '"' && c != ',' && c != ';' }

// scanLines also ends a line at a lone carriage return, as a spreadsheet on a Mac writes it.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	if line, rest, _ := bytes.Cut(first, []byte("\r")); len(rest) > 0 {
		return len(line) + 1, line, nil
	}
	return bufio.ScanLines(data, atEOF)
}

func textOf(file *os.File) (io.Reader, error) {
	stream := bufio.NewReader(file)
	if head, _ := stream.Peek(4); !tabular.IsParquet(head) {
		return transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), nil
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.New("a Parquet file cannot be read from a pipe")
	}
	rows, err := tabular.Open(io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, err
	}
	rows.Keep(func(c tabular.Column) bool {
		return isHeading(c.Name, verdictHeadings) || isHeading(c.Name, scoreHeadings)
	})
	if len(rows.Columns) == 1 && rows.Columns[0].Name == "0" { // pandas' name for a Series that has none
		rows.Columns[0].Name = "value"
	}
	return rows.CSV(), nil
}

func isHeading(cell string, headings []string) bool {
	return slices.Contains(headings, strings.ReplaceAll(strings.ToLower(cell), " ", "_"))
}

// layout says which cells of a line are wanted, or -1.
type layout struct {
	separator      byte // 0 if a line is one cell
	verdict, score int
}

type parser struct {
	File
	*layout
	bareScores   bool
	line, titles int
	firstErr     error // of the first line that was taken for a title
	table        bool  // a title had several cells, so what follows is no bare column
	cells        [][]byte
	word         string // the latest verdict, and its class
	class        can.Class
}

func (p *parser) parse(line []byte) error {
	if p.layout == nil {
		return p.start(line)
	}
	if p.separator == 0 && p.line == 3 && len(p.scores) == 2 && p.scores[0] < 1 && int(p.scores[1]) == 1 && bytes.HasPrefix(line, []byte("2,")) {
		return p.located(errors.New("the comma could follow a row's number or be a decimal comma; give the file a header"))
	}
	return p.located(p.add(line))
}

// start takes a line for the header, the first value or a title.
func (p *parser) start(line []byte) error {
	if p.layout = p.header(line); p.layout != nil {
		return nil
	}
	_, notNumber := parseNumber(trimmed(line))
	var err error
	if p.table = p.table || notNumber != nil && bytes.ContainsAny(trimmed(line), ",;\t"); p.table {
		err = fmt.Errorf("a table needs a column headed %s or %s", verdictHeadings[0], scoreHeadings[0])
	} else {
		p.layout = p.bare(0, 0)
		if err = p.add(line); err == nil || notNumber == nil {
			p.maybeHeading = string(line) == "0"
			return p.located(err)
		}
	}
	p.layout, p.firstErr = nil, cmp.Or(p.firstErr, p.located(err))
	if p.titles++; p.titles > maxTitleLines {
		return p.firstErr
	}
	return nil
}

func (p *parser) located(err error) error {
	if err != nil {
		return fmt.Errorf("%s:%d: %w", p.name, p.line, err)
	}
	return nil
}

// bare returns the layout of a column whose heading does not say what it holds.
func (p *parser) bare(separator byte, column int) *layout {
	if p.bareScores {
		return &layout{separator, -1, column}
	}
	return &layout{separator, column, -1}
}

// header returns nil for a line that is none.
func (p *parser) header(line []byte) *layout {
	for _, separator := range []byte{0, ',', ';', '\t'} {
		cells := p.split(line, separator)
		find := func(headings []string) int {
			return slices.IndexFunc(cells, func(cell []byte) bool { return isHeading(string(cell), headings) })
		}
		if l := (layout{separator, find(verdictHeadings), find(scoreHeadings)}); l.verdict >= 0 || l.score >= 0 {
			return &l
		}
		if len(cells) == 2 && len(cells[0]) == 0 { // a Series of pandas, with its index
			return p.bare(separator, 1)
		}
	}
	return nil
}

func (p *parser) split(line []byte, separator byte) [][]byte {
	p.cells = p.cells[:0]
	start, quoted := 0, false
	for i, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if c == separator && !quoted {
			p.cells, start = append(p.cells, trimmed(line[start:i])), i+1
		}
	}
	p.cells = append(p.cells, trimmed(line[start:]))
	return p.cells
}

func trimmed(cell []byte) []byte {
	if len(cell) > 0 && cell[0] > '"' && cell[len(cell)-1] > '"' {
		return cell
	}
	return bytes.Trim(cell, " \t\"")
}

func (p *parser) add(line []byte) error {
	cells := p.split(line, p.separator)
	if len(cells) <= max(p.verdict, p.score) {
		return errors.New("it has fewer cells than the header")
	}
	if p.score >= 0 {
		value, err := parseNumber(cells[p.score])
		if err != nil {
			return err
		}
		p.scores = append(p.scores, value)
	}
	if p.verdict >= 0 {
		if cell := cells[p.verdict]; string(cell) != p.word || len(cell) == 0 {
			class, err := parseVerdict(cell)
			if err != nil {
				return err
			}
			p.word, p.class = string(cell), class
		}
		p.classes = append(p.classes, p.class)
	}
	return nil
}

func parseNumber(cell []byte) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(string(cell), ",", ".", 1), 64)
	if err != nil || math.IsNaN(value) {
		return 0, fmt.Errorf("score %.40q: not a number", cell)
	}
	return value, nil
}

func parseVerdict(cell []byte) (can.Class, error) {
	value, notNumber := parseNumber(cell)
	switch word := strings.ToLower(string(cell)); {
	case word == "false", notNumber == nil && value == 0:
		return can.Normal, nil
	case word == "true", notNumber == nil && value == 1:
		return can.Attack, nil
	case notNumber == nil:
		return 0, fmt.Errorf("verdict %.40q: want 0, 1 or a class's name; give a file of scores with --scores", cell)
	}
	return can.ParseClass(string(cell[:min(len(cell), 40)]))
}
