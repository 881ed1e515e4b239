package main

import (
	"fmt"
	"slices"
	"strings"
)

// attackFree lists each vehicle's short recordings that hold no attack. None is of a reserve row.
var attackFree = [][2]string{
	{"gt350", within("gt350/%s.log.zst", "aconoff doingnothingengineoff engineoffthenonthenoff keyofftokeyonandlocks keyon normalsportcomfort normalsportcomfortengineon reverselog steeringchanges suspensionchange tracoff vsslog")},
	{"civic8", within("civic8/%s.log.zst", "2revlog 3wotengineoff 40mph acon acswitch engineon keyon revlog startandturnwheel startengine vsslog")},
	{"volvo-v70", within("volvo-v70/%s.log.zst", "accthenignthenoff caronly-keyignoncethenoff keytostartthenoff")},
	{"crysys", within("crysys/%s", "trace-48.csv trace-1.log.zst trace-2.log.zst S-1-1-benign.log")},
	{"forester", within(forester+"%s", "attack-free-4.csv@0-70 attack-free-4.csv@70-140 attack-free-4.csv@140- standstill-1.csv@45- masquerade-timed-4.csv@10- untargeted_payload_fuzzing-3.csv@70- rpm-accessory-3.csv@0-40")},
	{"impala", within(impala+"%s", "accessory-1.csv accessory-2.csv targeted_payload_fuzzing-2.csv@85-150")},
	{"v40", within("daga/clean-V40_03.csv@%s", "0-60 60-120 120-")},
	{"sonata", within("survival/sonata-attack-free.csv@%s", "0-30 30-")},
	{"ioniq", ioniq1 + " " + ioniq2},
	{"isuzu", within("recan/isuzu-m55-%s", "exp1.csv@0-120 exp1.csv@120- exp2.csv@0-120 exp2.csv@120-")},
	{"road", within("road-estimated/head-%s.log.zst", "correlated-2 max-speedometer-2 reverse-off-1 reverse-off-2")},
	{"truck", within("remora-truck/%s", "highway1.log.zst@0-120 highway2.log.zst@0-120 highway2.log.zst@120- yard.log.zst@0-130 idle1.log.zst")},
}

func within(pattern, names string) string {
	var paths []string
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, fmt.Sprintf(pattern, name))
	}
	return strings.Join(paths, " ")
}

// hurried learns each recording alone, and checks the vehicle's others. So little training brings out what rests on too little.
func (b *bench) hurried() {
	header(quietColumns...)
	var all quiet
	for _, row := range attackFree {
		if !strings.Contains(row[0], b.only) {
			continue
		}
		names, recordings, own := strings.Fields(row[1]), b.readAll(row[1]), quiet{}
		for _, learned := range names {
			m := b.learn(learned)
			for i, recording := range recordings {
				if i != slices.Index(names, learned) {
					o := trialOf(recording).check(m, 0)
					own.add(o)
					all.add(o)
					b.tell(baseNames(learned)+" > "+names[i], o)
				}
			}
		}
		own.line(row[0], "hurried")
	}
	all.line("**all**", "hurried")
}
