package diagnostic

import (
	"fmt"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/protocol"
	"github.com/canward/canward/internal/wire/uds"
)

// finding packs the conversation's last request.
func (c *conversation) finding(code uint8) evidence.Finding {
	detail := uint64(c.Request.Service) | uint64(c.Request.Head[0])<<8 | uint64(c.Channel.Address)<<16
	if c.Channel.Addressed {
		detail |= 1 << 24
	}
	finding := evidence.Finding{Code: code, Detail: detail, Key: c.Channel.Key, HasKey: true, Topic: 1}
	if code == changing || code == outcome {
		finding.Topic = c.address()<<8 | uint32(c.Request.Service)
	}
	return finding
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	if x.Code == protocol.Flood {
		return protocol.ExplainFlood(x, "ISO-TP")
	}
	request := uds.Message{Service: uds.Service(x.Detail), Head: [2]uint8{uint8(x.Detail >> 8)}}
	ecu := "the ECU at " + x.Names.ID(x.Key)
	if x.Detail>>24 != 0 {
		ecu += fmt.Sprintf(", address %02X,", uint8(x.Detail>>16))
	}
	var text string
	switch x.Code {
	case changing:
		text = fmt.Sprintf("%s was asked for %s, which it never was in training", ecu, request.Name())
		if x.Frame.ID == x.Key.ID() { // or else the frame is the ECU's reply to a first frame
			text += ": " + x.Quote()
		}
	case outcome:
		text = fmt.Sprintf("%s accepted %s, answering on %s", ecu, request.Name(), x.Names.ID(can.Key(x.Value)))
		if x.Item != 0 {
			text = fmt.Sprintf("%s refused %s: %v", ecu, request.Name(), uds.Code(x.Item))
		}
	case serviceScan:
		text = fmt.Sprintf("a scan of services: %s was asked for %.0f or more, and granted few", ecu, x.Value)
	case identifierScan:
		text = fmt.Sprintf("a scan of identifiers: %s was asked for %.0f or more with %s, and granted few", ecu, x.Value, request.Name())
	case addressScan:
		text = fmt.Sprintf("a scan of addresses: %.0f or more were asked for %s, and few answered", x.Value, request.Name())
	case keyGuessing:
		text = fmt.Sprintf("guessing at security access: %s keeps being asked for seeds or sent keys, and accepts no key", ecu)
	case newTester:
		text = fmt.Sprintf("a tester is at work: %s was asked for %s", ecu, request.Name())
	}
	return evidence.Fact{Text: text, Alone: true}
}
