package reasons

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/canward/canward/can"
)

var diagnostics = []wording{
	{"the ECU at <ecu> was asked for <service>, which it never was in training: <frame>", func(c *claim, said []string) {
		c.quotes(said[3])
		c.expect(strings.HasPrefix(said[3], c.ids(said[0])[0]), "that is another ID's frame")
		c.asked(said)
	}},
	{"the ECU at <ecu> was asked for <service>, which it never was in training", func(c *claim, said []string) { c.asked(said) }},
	{"the ECU at <ecu> accepted <service>, answering on <id>", func(c *claim, said []string) {
		c.asked(said)
		c.expect(slices.Contains(c.services(said[3], said[1]), uint8(hexadecimal(said[2]))+0x40), "it did not")
	}},
	{"the ECU at <ecu> refused <service>: <words>", func(c *claim, said []string) {
		c.asked(said)
		c.expect(c.during().has(func(f *can.Frame) bool { return slices.Contains(f.Data[1:3], 0x7F) }), "it did not")
	}},
	{"a scan of services: the ECU at <ecu> was asked for <n> or more, and granted few", func(c *claim, said []string) {
		c.distinct(said[2], c.sofar().of(c.ids(said[0])[0]), func(f *can.Frame) any { return f.Data[1] })
	}},
	{"a scan of identifiers: the ECU at <ecu> was asked for <n> or more with <service>, and granted few", func(c *claim, said []string) {
		c.distinct(said[2], c.asking(said[3]).of(c.ids(said[0])[0]), func(f *can.Frame) any { return [2]byte(f.Data[2:]) })
	}},
	{"a scan of addresses: <n> or more were asked for <service>, and few answered", func(c *claim, said []string) {
		c.distinct(said[0], c.asking(said[1]), func(f *can.Frame) any { return f.ID })
	}},
	{"guessing at security access: the ECU at <ecu> keeps being asked for seeds or sent keys, and accepts no key", func(c *claim, said []string) {
		c.distinct("3", c.asking("27").of(c.ids(said[0])[0]), func(f *can.Frame) any { return f.Time })
	}},
	{"floods the bus with over <n> <words> frames a second <words>, as in <frame>", func(c *claim, said []string) {
		c.quotes(said[3])
		c.distinct(said[0], c.stream().between(c.fact.Time-second, c.fact.Time), func(f *can.Frame) any { return f.Time })
	}},
	{"the controller went bus-off: its frames were destroyed again and again, and it has left the bus", func(c *claim, _ []string) {
		c.expect(c.during().has(func(f *can.Frame) bool { return f.Is(can.Error) && f.ID&0x40 != 0 }), "it did not")
	}},
	{"the controller went error-passive from errors in other nodes' frames; an ECU may be forced off the bus", func(c *claim, _ []string) {
		c.expect(c.during().has(func(f *can.Frame) bool { return f.Is(can.Error) && f.Data[1]&0x10 != 0 }), "it did not")
	}},
}

func (c *claim) during() log { return c.traffic.between(c.alert.Start, c.alert.End) }

func (c *claim) sofar() log { return c.traffic.between(0, c.alert.End) }

// services returns the first byte of each ISO-TP message on an ID, behind an address if there is one.
func (c *claim) services(id, address string) (services []uint8) {
	for _, f := range c.sofar().of(c.ids(id)[0]) {
		data := f.Data[:]
		if address != "" {
			if int64(data[0]) != hexadecimal(address) {
				continue
			}
			data = data[1:]
		}
		if kind := data[0] >> 4; kind <= 1 { // a single frame has one byte of length, and a first frame two
			services = append(services, data[1+kind])
		}
	}
	return services
}

// asked takes an ECU's ID and address, and a service.
func (c *claim) asked(said []string) {
	c.expect(slices.Contains(c.services(said[0], said[1]), uint8(hexadecimal(said[2]))), "it was not asked that")
}

func (c *claim) asking(service string) log {
	return c.sofar().where(func(f *can.Frame) bool { return f.Label != can.Normal && int64(f.Data[1]) == hexadecimal(service) })
}

func (c *claim) distinct(least string, frames log, of func(*can.Frame) any) {
	seen := map[any]bool{}
	for i := range frames {
		seen[of(&frames[i])] = true
	}
	c.expect(len(seen) >= integer(least), "there are %d", len(seen))
}

// The groups of J1939's network and transport layers, and the first bytes of an offer and a grant.
const (
	request, packet, control, addressClaim = 0xEA00, 0xEB00, 0xEC00, 0xEE00
	rts, cts                               = 0x10, 0x11
)

var j1939 = []wording{
	{"0x<hex> sent a CTS for <n> packets from number <n> of PGN <n>, where 0x<hex> had offered <n> in all", func(c *claim, said []string) {
		c.sent(said[0], said[4], control, func(d []byte) bool {
			return d[0] == cts && int(d[1]) == integer(said[1]) && int(d[2]) == integer(said[2]) && groupAt(d[5:]) == integer(said[3])
		})
		c.offered(said[4], said[0], said[3], said[5])
	}},
	{"0x<hex> sent a CTS for another PGN than the <n> that 0x<hex> had offered", func(c *claim, said []string) {
		c.sent(said[0], said[2], control, func(d []byte) bool { return d[0] == cts && groupAt(d[5:]) != integer(said[1]) })
		c.offered(said[2], said[0], said[1], "")
	}},
	{"0x<hex> is leaking memory to 0x<hex>: it sends packets beyond the <n> of PGN <n>", func(c *claim, said []string) {
		c.sent(said[0], said[1], packet, func(d []byte) bool { return int(d[0]) > integer(said[2]) })
		c.offered(said[0], said[1], said[3], said[2])
	}},
	{"0x<hex> holds its connection with 0x<hex> open and never finishes PGN <n>, which blocks that ECU's other transfers and broadcasts", func(c *claim, said []string) {
		c.offered(said[1], said[0], said[2], "")
	}},
	{"request overload: 0x<hex> asks 0x<hex> for PGN <n> faster than any tool needs to", func(c *claim, said []string) {
		c.sent(said[0], said[1], request, func(d []byte) bool { return groupAt(d) == integer(said[2]) })
	}},
	{"0x<hex> sends 0x<hex> a command that it never sent in training: <words> (PGN <n>)", func(c *claim, said []string) {
		if group := integer(said[3]); group < 0xF000 {
			c.sent(said[0], said[1], group, func([]byte) bool { return true })
		} else {
			c.sent(said[0], said[1], request, func(d []byte) bool { return groupAt(d) == group })
		}
	}},
	{"the name <hex> claimed address 0x<hex>, which a working ECU has and must now give up", func(c *claim, said []string) { c.claimed(said[1], said[0]) }},
	{"the ECU at address 0x<hex> was silenced by a claim of that address, in the name <hex>", func(c *claim, said []string) { c.claimed(said[0], said[1]) }},
}

func groupAt(data []byte) int { return int(data[0]) | int(data[1])<<8 | int(data[2])<<16 }

func (c *claim) sent(from, to string, group int, holds func(data []byte) bool) {
	c.expect(c.sofar().has(func(f *can.Frame) bool {
		return groupOf(f.ID) == group && fmt.Sprintf("%04X", f.ID&0xFFFF) == to+from && holds(f.Data[:])
	}), "%s sent %s no such frame of PGN %d", from, to, group)
}

func (c *claim) offered(from, to, group, packets string) {
	c.sent(from, to, control, func(d []byte) bool {
		return d[0] == rts && groupAt(d[5:]) == integer(group) && (packets == "" || int(d[3]) == integer(packets))
	})
}

func (c *claim) claimed(address, name string) {
	c.sent(address, "FF", addressClaim, func(d []byte) bool { return fmt.Sprintf("%016X", binary.LittleEndian.Uint64(d)) == name })
}
