package viewer

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/rule"
	"github.com/canward/canward/internal/ui/viewer/marks"
	"github.com/canward/canward/internal/ui/web"
)

func TestEveryLinkLeadsToAPageAndLookingWritesNothing(t *testing.T) {
	d := newDesk(t)
	d.start("drive.log", "drive.log@20-60")
	links, queue, seen := regexp.MustCompile(`href="(/[^"#]*)`), []string{d.home}, map[string]int{}
	for len(queue) > 0 {
		got := d.send(queue[0], nil)
		if got.status != http.StatusOK || regexp.MustCompile(`ZgotmplZ|[^\w]NaN|[+-]Inf|="(https?:)?//`).MatchString(got.body) && strings.HasPrefix(got.body, "<!doctype") {
			t.Fatalf("%s: status %d, or a broken page", queue[0], got.status)
		}
		queue = queue[1:]
		for _, link := range links.FindAllStringSubmatch(got.body, -1) {
			// Views have no end, so it follows one link for each path and set of parameters.
			address := html.UnescapeString(link[1])
			kind := regexp.MustCompile(`=[^&]*(&(plot|id)=[^&]*)*`).ReplaceAllString(address, "")
			if seen[kind]++; seen[kind] == 1 {
				queue = append(queue, address)
			}
		}
	}
	if files := d.files(); len(seen) < 30 || len(files) != 2 {
		t.Errorf("%d kinds of link were followed, and the folder holds %q", len(seen), files)
	}
}

func TestABadAddressSaysWhatIsWrong(t *testing.T) {
	d := newDesk(t)
	for target, want := range map[string]string{
		"/captures/1?from=soon":                                   `"soon" will not do`,
		"/captures/1?from=1e300":                                  "will not do",
		"/captures/1?from=NaN":                                    "will not do",
		"/captures/1?from=500&to=600":                             "no traffic from second 500",
		"/captures/1?from=9&to=3":                                 "no traffic",
		"/captures/1?id=xyz":                                      "an ID in hex",
		"/captures/1?id=7:100":                                    "an ID in hex",
		"/captures/1?plot=100/none":                               `knows no "none"`,
		"/captures/1?zoom=1-0":                                    "two shares",
		"/captures/1?start=x":                                     "a frame's number",
		"/captures/1?plot=1/bits-9.0.8.t":                         "knows no",
		"/captures/1?" + strings.Repeat("plot=100/interval&", 13): "up to 12",
	} {
		d.want(http.StatusBadRequest, target, nil, want)
	}
	for _, target := range []string{"/captures/2", "/captures/1/alerts/99", "/alerts?cause=0", "/car.model", "/proposal?id=x"} {
		d.want(http.StatusNotFound, target, nil)
	}
	d.want(http.StatusOK, "/captures/1?from=10,5&to=10.5&plot=7FF/interval&start=999999999", nil, "No such frame", "No frame in this window")
}

func TestTimesAndMarksHoldInARange(t *testing.T) {
	d := newDesk(t)
	flood := d.alert(can.Flooding)
	at := flood.capture.When(flood.From)[:len("19.99")] // with less traffic before it, the alert may open a frame later
	d.mark(flood, "attack", "a dongle\non the port")
	d.start("drive.log@15.5-")
	d.want(http.StatusOK, d.alert(can.Flooding).path(), nil, "at "+at, "Marked as attack", "a dongle\non the port")
	d.mark(d.alert(can.Flooding), noVerdict, "")
	if list := must(marks.Load(d.path("drive.log.marks.json"))); len(list) != 0 {
		t.Errorf("after its removal, the marks are %+v", list)
	}
}

func TestTimesAfterAPauseAndARestartWorkInARange(t *testing.T) {
	d, frames := newDesk(t), drive(t)
	for i := range frames {
		if i > 4000 {
			frames[i].Time -= int64(2 * time.Hour)
		} else if i > 2000 {
			frames[i].Time += int64(time.Hour)
		}
	}
	d.write("paused.log", frames)
	d.start("paused.log")
	flood := d.alert(can.Flooding)
	got := must(capture.ReadAll(flood.capture.Spec(flood.Window), capture.Options{})).Frames
	if first, last := got[0].Time, got[len(got)-1].Time; flood.From < time.Hour || first > flood.Start || last < flood.End || last-first > flood.End-flood.Start+2e6 {
		t.Errorf("%s holds %d to %d, and the alert is from %d to %d", flood.capture.Spec(flood.Window), first, last, flood.Start, flood.End)
	}
}

func TestAMarkThatCannotBeSavedIsAnErrorAndLosesNothing(t *testing.T) {
	d := newDesk(t)
	path, damaged := d.alert(can.Flooding).path()+"/mark", "{\"marks\": [\n{]}"
	d.want(http.StatusBadRequest, path, url.Values{"verdict": {"maybe"}}, "not one of the verdicts")
	d.want(http.StatusConflict, path+"?edition=0", url.Values{"verdict": {"attack"}}, "have changed")
	if err := os.WriteFile(d.path("drive.log.marks.json"), []byte(damaged), 0o666); err != nil {
		t.Fatal(err)
	}
	d.want(http.StatusInternalServerError, path, url.Values{"verdict": {"attack"}}, "was not saved", "marks.json:2")
	if d.read("drive.log.marks.json") != damaged {
		t.Error("a damaged file of marks was replaced")
	}
}

func readTable(table string) []can.Frame {
	return must(capture.ReadAll("-", capture.Options{Stdin: strings.NewReader(table)})).Frames
}

func countLabels(frames []can.Frame) (count int) {
	for i := range frames {
		if frames[i].Label != can.Normal {
			count++
		}
	}
	return count
}

func TestLabelsFollowTheMarks(t *testing.T) {
	d := newDesk(t)
	masquerade := d.alert(can.Masquerade)
	d.mark(masquerade, "attack", "")
	d.mark(d.alert(can.Flooding), "false-alarm", "")
	got, want := readTable(d.send("/captures/1/labels", nil).body), must(capture.ReadAll(d.path("drive.log"), capture.Options{})).Frames
	unlabelled := func(a, b can.Frame) bool { a.Label = can.Normal; return a == b }
	if labelled := int(masquerade.capture.Flagged) - d.alert(can.Flooding).Frames; countLabels(got) != labelled || labelled < masquerade.Frames || !slices.EqualFunc(got, want, unlabelled) {
		t.Errorf("%d of %d frames have labels, want %d of %d", countLabels(got), len(got), labelled, len(want))
	}
}

func TestEvidenceCanBeTracedToItsSources(t *testing.T) {
	d := newDesk(t)
	a := d.alert(can.Masquerade)
	d.mark(a, "attack", "seen twice")
	body := d.send(a.path()+"/evidence", nil).body
	archive := must(zip.NewReader(strings.NewReader(body), int64(len(body))))
	table, hash := string(must(fs.ReadFile(archive, "frames.csv"))), func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	var got markedEvidence
	if err := json.Unmarshal(must(fs.ReadFile(archive, "evidence.json")), &got); err != nil {
		t.Fatal(err)
	}
	if got.Capture[0].SHA256 != hash(d.read("drive.log")) || got.ModelSHA256 != hash(d.read("car.model")) || got.Frames.SHA256 != hash(table) ||
		got.Alert.Reason != a.Reason || got.Note != "seen twice" || got.Flagged.Count != int64(a.Frames) || countLabels(readTable(table)) != a.Frames {
		t.Errorf("the evidence is %+v", got)
	}
}

func TestAnExceptionIsWrittenOnlyOnceItsCostWasShown(t *testing.T) {
	d := newDesk(t)
	const own = "# ours\n- {name: never, action: alert, when: id == 0x7FE}\n"
	if d.options.RulesPath = d.path("rules.yaml"); os.WriteFile(d.options.RulesPath, []byte(own), 0o666) != nil {
		t.Fatal("cannot write the rules")
	}
	d.start("drive.log")
	a, agree := d.alert(can.Flooding), url.Values{"decision": {"agree"}}
	try := func(status int, when string, texts ...string) answer {
		t.Helper()
		return d.want(status, a.path()+"/except", url.Values{"name": {"a: test"}, "when": {when}}, texts...)
	}
	try(http.StatusConflict, "true", "as a false alarm first")
	d.mark(a, "false-alarm", "")
	d.mark(d.alert(can.Masquerade), "attack", "")
	try(http.StatusBadRequest, "id ==", "rules.yaml:", "Nothing was written")
	blind := try(http.StatusOK, `id >= 0`, "that you marked as an attack would no longer be raised", "would pass")
	narrow := try(http.StatusOK, rule.Matching(a.Bus, a.IDs, a.classes()...), "<b>1</b> marked false alarm", "<b>0</b> other alerts")
	d.want(http.StatusNotFound, blind.address, agree, "replaced by a later one")
	if d.read("rules.yaml") != own {
		t.Fatal("the rules changed before anyone agreed")
	}
	if done := d.want(http.StatusOK, narrow.address, agree, "The exception is in", "masquerade", "frames in 1 burst"); strings.Contains(done.body, ">flooding<") || !strings.HasPrefix(d.read("rules.yaml"), own) {
		t.Errorf("the flood is still shown, or the rules are:\n%s", d.read("rules.yaml"))
	}
	d.want(http.StatusConflict, a.path()+"/mark?edition=1", url.Values{"verdict": {"attack"}}, "have changed")
}

func TestTeachingKeepsTheEarlierModelAndReplacesNoOther(t *testing.T) {
	d := newDesk(t)
	before, agree := d.read("car.model"), url.Values{"decision": {"agree"}}
	cause := causeAddress(web.Address{}, d.viewer.current.causeOf(d.alert(habitClass))).String()
	d.want(http.StatusOK, cause, url.Values{"verdict": {"false-alarm"}})
	proposed := d.want(http.StatusOK, d.alert(habitClass).path()+"/teach", url.Values{}, "<b>2</b> marked false alarms", "<b>0</b> other alerts")
	write := func(contents string) {
		if err := os.WriteFile(d.options.ModelPath, []byte(contents), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("another model")
	d.want(http.StatusConflict, proposed.address, agree, "was left alone")
	write(before)
	d.want(http.StatusOK, proposed.address, agree, "has learned")
	kept := fmt.Sprintf("car.before-%.4x.model", sha256.Sum256([]byte(before)))
	if d.start("drive.log"); len(d.viewer.current.alerts) != 2 || d.read(kept) != before {
		t.Errorf("the taught model raises %d alerts, and the folder holds %q", len(d.viewer.current.alerts), d.files())
	}
}

func TestAnotherVehicleNeverReadsAsClean(t *testing.T) {
	d := newDesk(t)
	d.write("other.log", simulate.Frames(simulate.Options{Duration: 20 * time.Second, Vehicle: 1}))
	d.start("other.log")
	d.want(http.StatusOK, "/", nil, "Not all checked", "Not checked from 0.000 s")
	d.want(http.StatusOK, "/captures/1?from=5&to=5.1", nil, "not flagged", "not checked")
}
