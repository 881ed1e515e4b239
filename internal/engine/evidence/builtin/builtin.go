// Package builtin lists the analyzers that every detector has.
package builtin

import (
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/buserror"
	"github.com/canward/canward/internal/engine/evidence/diagnostic"
	"github.com/canward/canward/internal/engine/evidence/fastpacket"
	"github.com/canward/canward/internal/engine/evidence/integrity"
	"github.com/canward/canward/internal/engine/evidence/interleave"
	"github.com/canward/canward/internal/engine/evidence/j1939"
	"github.com/canward/canward/internal/engine/evidence/load"
	"github.com/canward/canward/internal/engine/evidence/motion"
	"github.com/canward/canward/internal/engine/evidence/newid"
	"github.com/canward/canward/internal/engine/evidence/phase"
	"github.com/canward/canward/internal/engine/evidence/rate"
	"github.com/canward/canward/internal/engine/evidence/sender"
	"github.com/canward/canward/internal/engine/evidence/signal"
	"github.com/canward/canward/internal/engine/evidence/silence"
	"github.com/canward/canward/internal/engine/evidence/stray"
	"github.com/canward/canward/internal/engine/evidence/twin"
)

// Kinds are in the order that they see a step, which is also the order of the facts in a reason.
var Kinds = []evidence.Kind{
	stray.Kind, // first, since it must see every frame
	fastpacket.Kind,
	j1939.Kind, // next, so that no diagnostic conversation can vouch for a command
	diagnostic.Kind,
	buserror.Kind,
	motion.Kind,
	silence.Kind,
	newid.Kind,
	sender.Kind,
	integrity.Kind,
	signal.Kind,
	twin.Kind,
	phase.Kind,
	interleave.Kind,
	rate.Kind,
	load.Kind,
}
